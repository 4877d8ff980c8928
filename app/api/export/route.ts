import { exported } from "@/lib/queries/export";
import { PARAMETERS, parse } from "@/lib/queries/question";
import { answer } from "../answer";
import { streamOf } from "../stream";

export const GET = answer(async ({ store, selection, parameters, now }) => {
  const { format } = parse(PARAMETERS.export, parameters);
  return streamOf(exported(store, selection, parse(PARAMETERS.operations, parameters), format, now), {
    "content-type": format === "csv" ? "text/csv; charset=utf-8" : "application/json",
    "content-disposition": `attachment; filename="operations.${format}"`,
  });
});
