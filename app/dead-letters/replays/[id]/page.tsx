import { notFound } from "next/navigation";
import { ReplayPage } from "@/components/dead-letters/replay";
import { itemsOf } from "@/lib/dead-letters/list";
import { replayDetail } from "@/lib/dead-letters/replay/plan";
import { ITEM_STATES, type ItemState } from "@/lib/store/dead-letters";
import { pageOf } from "../../../page-of";

export const metadata = { title: "Replay" };

const SHOWN = 50;
/** Those that most need a look come first. */
const BY_NEED: ItemState[] = ["doubt", "died", "waiting", "sent", "done"];

export default pageOf(async ({ path, parameters, now, ...desk }) => {
  const reader = desk.store.deadLetters;
  const detail = (await replayDetail(desk, Number(path.id) || 0)) ?? notFound();
  const state =
    ITEM_STATES.find((each) => each === parameters.get("show")) ??
    BY_NEED.find((each) => detail.counts[each] > 0) ??
    "skipped";
  const ids = (await reader.items(detail.replay.id, state, 0, SHOWN)).map(({ letter }) => letter);
  return (
    <ReplayPage {...detail} shown={{ state, items: await itemsOf(reader, await reader.letters(ids)) }} now={now} />
  );
});
