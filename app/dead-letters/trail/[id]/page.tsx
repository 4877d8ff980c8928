import { notFound } from "next/navigation";
import { TrailEntryPage } from "@/components/dead-letters/trail";
import { queryTrailEntry } from "@/lib/dead-letters/audit/trail";
import { parseParameters } from "@/lib/queries/core/parameters";
import { ID_CURSOR, TRAIL_FILTER } from "@/lib/requests/dead-letters";
import { definePage } from "../../../define-page";

export const metadata = { title: "Audit trail" };

export default definePage(async ({ store, path, parameters, now }) => {
  const { queue, cursor } = parseParameters(TRAIL_FILTER.extend(ID_CURSOR), parameters);
  const detail = await queryTrailEntry(store.deadLetters, Number(path.id) || 0, { queue, cursor });
  return <TrailEntryPage {...(detail ?? notFound())} now={now} />;
});
