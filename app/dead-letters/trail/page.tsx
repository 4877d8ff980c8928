import { TrailPage } from "@/components/dead-letters/trail";
import { queryTrail } from "@/lib/dead-letters/audit/trail";
import { parseParameters } from "@/lib/queries/core/parameters";
import { ID_CURSOR, TRAIL_FILTER } from "@/lib/requests/dead-letters";
import { definePage } from "../../define-page";

export const metadata = { title: "Audit trail" };

const ENTRIES_SHOWN = 50;

export default definePage(async ({ store: { deadLetters }, parameters }) => {
  const { cursor, ...filter } = parseParameters(TRAIL_FILTER.extend(ID_CURSOR), parameters);
  return (
    <TrailPage
      {...(await queryTrail(deadLetters, { ...filter, before: cursor }, ENTRIES_SHOWN))}
      queues={await deadLetters.auditNames("queue")}
      people={await deadLetters.auditNames("actor")}
    />
  );
});
