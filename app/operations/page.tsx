import { OperationsPage } from "@/components/operations/operations";
import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { querySummary } from "@/lib/queries/core/summary";
import { queryOperations } from "@/lib/queries/operations/list";
import { definePage } from "../define-page";

export const metadata = { title: "Operations" };

export default definePage(async ({ store, config, view: { window, selection }, parameters, now }) => (
  <OperationsPage
    window={window}
    totals={await querySummary(store, selection)}
    list={await queryOperations(store, selection, parseParameters(PARAMETERS.operations, parameters), now)}
    unit={config.cost.unit}
  />
));
