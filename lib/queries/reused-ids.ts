import { ATTEMPT_OUTCOMES } from "../ledger/outcomes";
import type { Store } from "../store/store";
import { itemsOf, type Listed, listed, type OperationItem } from "./operations";
import type { Selection } from "./selection";

/** One intent is retried until it succeeds. It does not succeed in this many separate traces. */
const FEWEST_SUCCESSES = 20;
const EXAMINED = 20;
const SHOWN = 5;

const SUCCEEDED = ATTEMPT_OUTCOMES.indexOf("succeeded");

/** An id that many separate requests share, so that they count as retries of one operation. */
export interface ReusedId
  extends Pick<OperationItem, "id" | "scope" | "environment" | "identity" | "name" | "attempts"> {
  traces: number;
}

/** Most of its traces hold a success in the layer where it began. */
function isReused({ dossier: { traces }, account: { postings } }: Listed): boolean {
  const first = postings.reduce((a, b) => (b.startedAt < a.startedAt ? b : a));
  const successes = postings.filter(({ layer, outcome }) => layer === first?.layer && outcome === SUCCEEDED).length;
  return Math.min(traces.length, successes) >= Math.max(FEWEST_SUCCESSES, traces.length / 2);
}

/** The most used first. */
export async function reusedIds(store: Store, selection: Selection): Promise<ReusedId[]> {
  const { found } = await listed(store, selection, {
    sort: "attempts",
    when: "active",
    minAttempts: FEWEST_SUCCESSES,
    limit: EXAMINED,
  });
  const reused = found.filter(isReused).slice(0, SHOWN);
  return (await itemsOf(store, reused, 0)).map(({ id, scope, environment, identity, name, attempts }, at) => ({
    id,
    scope,
    environment,
    identity,
    name,
    attempts,
    traces: reused[at]?.dossier.traces.length as number,
  }));
}
