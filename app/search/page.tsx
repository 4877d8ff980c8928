import { redirect } from "next/navigation";
import { SearchPage } from "@/components/search/search";
import { buildHref, toOperationTarget } from "@/components/view/href";
import { searchEverything } from "@/lib/dead-letters/audit/search";
import { definePage } from "../define-page";

export const metadata = { title: "Search" };

export default definePage(async ({ view, parameters, now, ...app }) => {
  const text = parameters.get("q")?.trim() ?? "";
  const matches =
    text && !parameters.has("scan")
      ? await searchEverything(app, text, now)
      : { as: null, operations: [], deadLetters: [], hasMoreDeadLetters: false };
  const { operations, deadLetters } = matches;
  if (operations.length + deadLetters.length === 1)
    redirect(
      operations[0]
        ? buildHref(...toOperationTarget(operations[0]), parameters)
        : buildHref(`/dead-letters/${deadLetters[0]?.id}`, {}, parameters),
    );
  return <SearchPage window={view.window} text={text} matches={matches} now={now} />;
});
