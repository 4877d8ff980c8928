import { notFound } from "next/navigation";
import { ReplayPage } from "@/components/dead-letters/replay";
import { toDeadLetterItems } from "@/lib/dead-letters/audit/list";
import { queryReplayDetail } from "@/lib/dead-letters/replay/plan";
import { ITEM_STATES, type ItemState } from "@/lib/store/dead-letters/store";
import { definePage } from "../../../define-page";

export const metadata = { title: "Replay" };

const ITEMS_SHOWN = 50;
/** The states that most need attention come first. By default the page lists the first state that has any items. */
const STATES_BY_URGENCY: ItemState[] = ["doubt", "died", "waiting", "sent", "done"];

export default definePage(async ({ path, parameters, now, ...app }) => {
  const reader = app.store.deadLetters;
  const detail = (await queryReplayDetail(app, Number(path.id) || 0)) ?? notFound();
  const state =
    ITEM_STATES.find((each) => each === parameters.get("show")) ??
    STATES_BY_URGENCY.find((each) => detail.counts[each] > 0) ??
    "skipped";
  const ids = (await reader.items(detail.replay.id, state, 0, ITEMS_SHOWN)).map(({ letter }) => letter);
  return (
    <ReplayPage
      {...detail}
      shown={{ state, items: await toDeadLetterItems(reader, await reader.letters(ids)) }}
      now={now}
    />
  );
});
