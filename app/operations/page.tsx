import { OperationsPage } from "@/components/operations/operations";
import { operations } from "@/lib/queries/operations";
import { PARAMETERS, parse } from "@/lib/queries/question";
import { summary } from "@/lib/queries/summary";
import { pageOf } from "../page-of";

export const metadata = { title: "Operations" };

export default pageOf(async ({ store, config, view: { window, selection }, parameters, now }) => (
  <OperationsPage
    window={window}
    totals={await summary(store, selection)}
    list={await operations(store, selection, parse(PARAMETERS.operations, parameters), now)}
    unit={config.cost.unit}
  />
));
