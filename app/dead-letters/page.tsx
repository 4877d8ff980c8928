import { BacklogPage } from "@/components/dead-letters/backlog";
import { queryDeadLetters } from "@/lib/dead-letters/audit/list";
import { queryDeadLetterSummary } from "@/lib/dead-letters/audit/summary";
import { parseParameters } from "@/lib/queries/core/parameters";
import { FILTER } from "@/lib/requests/dead-letters";
import { definePage } from "../define-page";

export const metadata = { title: "Dead letters" };

/** How many of the latest replays are listed. An older replay is listed too if it is running, paused or stopped. */
const REPLAYS_SHOWN = 3;

export default definePage(async ({ parameters, now, ...app }) => {
  const filter = parseParameters(FILTER, parameters);
  // Someone who looks a message up by its id wants to see it, whether or not it is still open.
  if (filter.messageId !== undefined) filter.status ??= "any";
  const summary = await queryDeadLetterSummary(app, filter.queue, now);
  const replays = await app.store.deadLetters.replays({ queue: filter.queue }, 100);
  return (
    <BacklogPage
      summary={summary}
      list={await queryDeadLetters(app, { upTo: summary.upTo, ...filter }, parameters.get("cursor") ?? undefined)}
      filter={filter}
      replays={replays.filter(
        ({ state }, at) => at < REPLAYS_SHOWN || ["running", "paused", "stopped"].includes(state),
      )}
      now={now}
    />
  );
});
