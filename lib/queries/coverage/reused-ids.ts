import { ATTEMPT_OUTCOMES } from "../../ledger/facts/outcomes";
import type { Store } from "../../store/store";
import type { Selection } from "../core/selection";
import { type ListedOperation, listOperations, type OperationItem, toOperationItems } from "../operations/list";

/** A real operation is retried only until it succeeds, so it does not succeed in this many separate traces. */
const FEWEST_SUCCESSES = 20;
const EXAMINED = 20;
const SHOWN = 5;

const SUCCEEDED = ATTEMPT_OUTCOMES.indexOf("succeeded");

/** An id that many separate requests share, so that they count as retries of one operation. */
export interface ReusedId
  extends Pick<OperationItem, "id" | "scope" | "environment" | "identity" | "name" | "attempts"> {
  traces: number;
}

/** An id is reused if most of its traces hold a success in the layer where the operation began. */
function isReused({ record: { traces }, account: { attemptRecords } }: ListedOperation): boolean {
  const first = attemptRecords.reduce((a, b) => (b.startedAt < a.startedAt ? b : a));
  const successes = attemptRecords.filter(
    ({ layer, outcome }) => layer === first?.layer && outcome === SUCCEEDED,
  ).length;
  return Math.min(traces.length, successes) >= Math.max(FEWEST_SUCCESSES, traces.length / 2);
}

/** Returns the reused ids, with the most used id first. */
export async function findReusedIds(store: Store, selection: Selection): Promise<ReusedId[]> {
  const { found } = await listOperations(store, selection, {
    sort: "attempts",
    when: "active",
    minAttempts: FEWEST_SUCCESSES,
    limit: EXAMINED,
  });
  const reused = found.filter(isReused).slice(0, SHOWN);
  return (await toOperationItems(store, reused, 0)).map(({ id, scope, environment, identity, name, attempts }, at) => ({
    id,
    scope,
    environment,
    identity,
    name,
    attempts,
    traces: reused[at]?.record.traces.length as number,
  }));
}
