import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { exportOperations } from "@/lib/queries/operations/export";
import { defineRoute } from "../define-route";
import { streamResponse } from "../stream";

export const GET = defineRoute(async ({ store, selection, parameters, now }) => {
  const { format } = parseParameters(PARAMETERS.export, parameters);
  return streamResponse(
    exportOperations(store, selection, parseParameters(PARAMETERS.operations, parameters), format, now),
    {
      "content-type": format === "csv" ? "text/csv; charset=utf-8" : "application/json",
      "content-disposition": `attachment; filename="operations.${format}"`,
    },
  );
});
