import { BacklogPage } from "@/components/dead-letters/backlog";
import { deadLetters } from "@/lib/dead-letters/list";
import { deadLetterSummary } from "@/lib/dead-letters/summary";
import { parse } from "@/lib/queries/question";
import { FILTER } from "@/lib/requests/dead-letters";
import { pageOf } from "../page-of";

export const metadata = { title: "Dead letters" };

const REPLAYS_SHOWN = 3;

export default pageOf(async ({ parameters, now, ...desk }) => {
  const filter = parse(FILTER, parameters);
  const summary = await deadLetterSummary(desk, filter.queue, now);
  const replays = await desk.store.deadLetters.replays({ queue: filter.queue }, 100);
  return (
    <BacklogPage
      summary={summary}
      list={await deadLetters(desk, { upTo: summary.upTo, ...filter }, parameters.get("cursor") ?? undefined)}
      filter={filter}
      replays={replays.filter(
        ({ state }, at) => at < REPLAYS_SHOWN || ["running", "paused", "stopped"].includes(state),
      )}
      now={now}
    />
  );
});
