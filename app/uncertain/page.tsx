import { UncertainPage } from "@/components/uncertain/uncertain";
import { parseSelection } from "@/lib/queries/core/parameters";
import { selectArrived } from "@/lib/queries/core/selection";
import { queryUncertain } from "@/lib/queries/operations/uncertain";
import { definePage } from "../define-page";

export const metadata = { title: "Uncertain outcomes" };

export default definePage(async ({ store, rules, view, parameters, now }) => {
  // If no window is chosen, list every operation that is still uncertain, however old it is.
  const hasWindow = parameters.has("from") || parameters.has("to");
  const selection = selectArrived(hasWindow ? view.selection : parseSelection(parameters, now));
  return (
    <UncertainPage
      window={hasWindow ? view.window : null}
      worklist={await queryUncertain(store, rules, selection, parameters.get("cursor") ?? undefined, now)}
    />
  );
});
