import { UncertainPage } from "@/components/uncertain/uncertain";
import { parseSelection } from "@/lib/queries/core/parameters";
import { queryUncertain } from "@/lib/queries/operations/uncertain";
import { definePage } from "../define-page";

export const metadata = { title: "Uncertain outcomes" };

export default definePage(async ({ store, rules, view, parameters, now }) => {
  // With no window chosen, a worklist shows everything that is still open, however old.
  const bounded = parameters.has("from") || parameters.has("to");
  const selection = bounded ? view.selection : parseSelection(parameters, now);
  return (
    <UncertainPage
      window={bounded ? view.window : null}
      worklist={await queryUncertain(store, rules, selection, parameters.get("cursor") ?? undefined, now)}
    />
  );
});
