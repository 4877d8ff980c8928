import { OperationsPage } from "@/components/operations/operations";
import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { selectArrived } from "@/lib/queries/core/selection";
import { querySummary } from "@/lib/queries/core/summary";
import { queryOperations } from "@/lib/queries/operations/list";
import { queryBackground } from "@/lib/queries/overview/background";
import { definePage } from "../define-page";

export const metadata = { title: "Operations" };

export default definePage(async ({ store, config, view, parameters, now }) => {
  const selection = selectArrived(view.selection);
  const options = parseParameters(PARAMETERS.operations, parameters);
  return (
    <OperationsPage
      window={view.window}
      totals={await querySummary(store, selection)}
      background={options.background && (await queryBackground(store, selection, options))}
      list={await queryOperations(store, selection, options, now)}
      unit={config.cost.unit}
    />
  );
});
