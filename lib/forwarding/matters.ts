// Decides which operations matter to a sampled destination.
import { DIMENSIONS } from "../ledger/dimensions";
import { ATTEMPT_OUTCOMES } from "../ledger/facts/outcomes";
import type { Account } from "../ledger/measures/account";
import { MEMBER, pairKey } from "../ledger/measures/aggregates";
import { AttemptFlag, type AttemptRecord } from "../ledger/measures/attempt-record";
import { logTimeToRatio, toLogTime } from "../ledger/measures/histogram";
import { computeSigns, signBit } from "../ledger/measures/signs";
import type { SumTable } from "../ledger/measures/sum-table";
import { dimensionFromKey, narrowByMember } from "../queries/core/breakdown";
import { queryAggregates } from "../queries/core/selection";
import type { Store } from "../store/store";

const USUAL_OVER_MS = 24 * 3_600_000;
/** An operation is slow if it is this far from the usual time of its name, by both measures. */
const SLOW = { deviations: 3, times: 2 };
const FEWEST_TIMED = 30;

const NAME = DIMENSIONS.indexOf("name");
const SUCCEEDED = ATTEMPT_OUTCOMES.indexOf("succeeded");
const TROUBLE = signBit("retry") | signBit("duplicateEffects") | signBit("possibleDuplicates") | signBit("conflict");

/** Returns the totals of each operation name over the last day. `now` is epoch milliseconds. */
export async function queryUsualTimes(store: Store, now: number): Promise<SumTable> {
  const narrowing = narrowByMember((key) => dimensionFromKey(key) === "name");
  return (await queryAggregates(store, { from: now - USUAL_OVER_MS }, ["members"], narrowing)).members;
}

function isSlow({ dimensions, startedAt, usefulAt }: Account, usual: SumTable): boolean {
  const key = pairKey(NAME, dimensions[NAME] as number);
  const timed = usual.valueAt(key, MEMBER.timed);
  if (timed < FEWEST_TIMED) return false;
  const mean = usual.valueAt(key, MEMBER.usefulLogs) / timed;
  const variance = usual.valueAt(key, MEMBER.usefulSquares) / timed - mean ** 2;
  const excess = toLogTime(usefulAt - startedAt) - mean;
  return logTimeToRatio(excess) >= SLOW.times && excess ** 2 >= SLOW.deviations ** 2 * variance;
}

/** A message can die after its request was answered, and the operation is then still useful. */
const isFailedDelivery = ({ flags, outcome }: AttemptRecord): boolean =>
  (flags & AttemptFlag.delivery) !== 0 && outcome !== SUCCEEDED;

export const matters = (account: Account, usual: SumTable): boolean =>
  !account.usefulAt ||
  (computeSigns(account) & TROUBLE) !== 0 ||
  account.attemptRecords.some(isFailedDelivery) ||
  isSlow(account, usual);
