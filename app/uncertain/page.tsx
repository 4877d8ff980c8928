import { UncertainPage } from "@/components/uncertain/uncertain";
import { selectionOf } from "@/lib/queries/question";
import { worklist } from "@/lib/queries/uncertain";
import { pageOf } from "../page-of";

export const metadata = { title: "Uncertain outcomes" };

export default pageOf(async ({ store, rules, view, parameters, now }) => {
  // With no window chosen, a worklist shows everything that is still open, however old.
  const bounded = parameters.has("from") || parameters.has("to");
  const selection = bounded ? view.selection : selectionOf(parameters, now);
  return (
    <UncertainPage
      window={bounded ? view.window : null}
      worklist={await worklist(store, rules, selection, parameters.get("cursor") ?? undefined, now)}
    />
  );
});
