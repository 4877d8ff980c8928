import { redirect } from "next/navigation";
import { SearchPage } from "@/components/search/search";
import { buildHref, toOperationTarget } from "@/components/view/href";
import { search } from "@/lib/queries/operations/search";
import { definePage } from "../define-page";

export const metadata = { title: "Search" };

export default definePage(async ({ store, rules, view, parameters, now }) => {
  const text = parameters.get("q")?.trim() ?? "";
  const matches =
    text && !parameters.has("scan") ? await search(store, rules, text, now) : { as: null, operations: [] };
  const [only, another] = matches.operations;
  if (only && !another) redirect(buildHref(...toOperationTarget(only), parameters));
  return <SearchPage window={view.window} text={text} matches={matches} />;
});
