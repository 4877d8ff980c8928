import { notFound } from "next/navigation";
import { ReplayPage } from "@/components/dead-letters/replay";
import { toDeadLetterItems } from "@/lib/dead-letters/audit/list";
import { replayDetail } from "@/lib/dead-letters/replay/plan";
import { ITEM_STATES, type ItemState } from "@/lib/store/dead-letters/store";
import { definePage } from "../../../define-page";

export const metadata = { title: "Replay" };

const SHOWN = 50;
/** Those that most need a look come first. */
const BY_NEED: ItemState[] = ["doubt", "died", "waiting", "sent", "done"];

export default definePage(async ({ path, parameters, now, ...app }) => {
  const reader = app.store.deadLetters;
  const detail = (await replayDetail(app, Number(path.id) || 0)) ?? notFound();
  const state =
    ITEM_STATES.find((each) => each === parameters.get("show")) ??
    BY_NEED.find((each) => detail.counts[each] > 0) ??
    "skipped";
  const ids = (await reader.items(detail.replay.id, state, 0, SHOWN)).map(({ letter }) => letter);
  return (
    <ReplayPage
      {...detail}
      shown={{ state, items: await toDeadLetterItems(reader, await reader.letters(ids)) }}
      now={now}
    />
  );
});
