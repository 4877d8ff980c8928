import { ReplaysPage } from "@/components/dead-letters/replays";
import { queryReplays } from "@/lib/dead-letters/audit/replays";
import { parseParameters } from "@/lib/queries/core/parameters";
import { FILTER, ID_CURSOR } from "@/lib/requests/dead-letters";
import { definePage } from "../../define-page";

export const metadata = { title: "Replays" };

const REPLAYS_SHOWN = 50;

export default definePage(async ({ store: { deadLetters }, parameters }) => {
  const { queue, cursor } = parseParameters(FILTER.pick({ queue: true }).extend(ID_CURSOR), parameters);
  return (
    <ReplaysPage
      {...(await queryReplays(deadLetters, { queue, before: cursor }, REPLAYS_SHOWN))}
      queues={await deadLetters.auditNames("queue")}
    />
  );
});
