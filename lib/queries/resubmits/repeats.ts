// Decides whether one client's next identical request is a resubmit. Times are microseconds.
import { OPERATION_OUTCOMES, type OperationOutcome } from "../../ledger/facts/outcomes";
import { type Account, OperationFlag } from "../../ledger/measures/account";
import { DISCONNECT_SLACK_MICROS } from "../../ledger/rules/hang-ups";
import type { Range } from "../../store/ranges";
import { SECOND } from "../../store/time-units";
import type { ListedOperation } from "../operations/list";
import { FAILURES, type ResubmitEvidence } from "./answers";
import type { ReceivedRequest } from "./request-reader";

/** A request that is repeated sooner than this, while it still runs, is a double click or a parallel request. */
export const SHORTEST_WAIT = SECOND;
const LONGEST_WAIT = 60 * SECOND;
/** A resubmit starts within this time of the end of the earlier request. */
const LONGEST_PAUSE = 15 * SECOND;
/** Requests that start closer together than this were sent together, even if the first has already been refused. */
const SHORTEST_GAP = 0.05 * SECOND;
export const LONGEST_GAP = LONGEST_WAIT + LONGEST_PAUSE;
/** A client's habits are read from this long before its request. That is enough for three polls. */
const HISTORY = 3 * LONGEST_PAUSE;
/** After this many tries over this long, a user who keeps trying looks the same as a poll that keeps failing. */
const ENDLESS = { tries: 3, time: 2 * LONGEST_PAUSE };

export interface CountedRequest {
  request: ReceivedRequest;
  operation: ListedOperation;
}

export interface Resubmit {
  earlier: CountedRequest;
  next: CountedRequest;
  evidence: ResubmitEvidence;
}

export const hasFailed = ({ outcome }: Account): boolean =>
  FAILURES.includes(OPERATION_OUTCOMES[outcome] as OperationOutcome);

/** A server may not notice that its caller hung up, so a slow success can be repeated too. */
export const mayBeRepeated = (account: Account): boolean =>
  hasFailed(account) || account.usefulAt - account.startedAt >= SHORTEST_WAIT;

const findLatestResubmit = ({ start, end }: ReceivedRequest): number =>
  Math.min(end, start + LONGEST_WAIT) + LONGEST_PAUSE;

/** Returns the time whose requests decide whether `request` was resubmitted. */
export const findSurroundings = (request: ReceivedRequest): Range => ({
  from: request.start - HISTORY,
  to: findLatestResubmit(request),
});

/** Both requests are from one sender. A request that failed early may not name its user yet. */
export const isSameRequest = (a: ReceivedRequest, b: ReceivedRequest): boolean =>
  a.target === b.target && a.agent === b.agent && (a.user === b.user || a.user === "" || b.user === "");

function findEvidence({ request, operation: { account } }: CountedRequest, next: number): ResubmitEvidence | undefined {
  const waited = next - request.start >= SHORTEST_WAIT;
  if (!hasFailed(account)) return waited && next < request.end ? "stillRunning" : undefined;
  const hadEnded = next >= request.end - DISCONNECT_SLACK_MICROS && next - request.start >= SHORTEST_GAP;
  if (!waited && !hadEnded) return undefined;
  return account.flags & OperationFlag.hungUp ? "hangUp" : "failure";
}

/**
 * `sent` is one client's identical requests around `sent[at]`, earliest first.
 *
 *     |-503-|  |-200-|                           a resubmit
 *     |--------- 200 ---------|
 *                     |--- 200 ---|              a resubmit: the user left, and the server did not notice
 *     |-200-|      |-503-|      |-200-|          a poll: the client sends it that often anyway
 */
export function judgeRepeat(sent: CountedRequest[], at: number): Resubmit | "polling" | undefined {
  const pairs = sent.slice(1).flatMap((next, index) => {
    const earlier = sent[index] as CountedRequest;
    const { start } = next.request;
    if (start > findLatestResubmit(earlier.request)) return [];
    return { earlier, next, evidence: findEvidence(earlier, start), gap: start - earlier.request.start };
  });
  const own = pairs.find(({ earlier }) => earlier === sent[at]);
  if (!own?.evidence) return undefined;
  if (pairs.some(({ evidence, gap }) => !evidence && gap <= 2 * own.gap)) return undefined;
  const triedFor = own.earlier.request.start - (sent[0] as CountedRequest).request.start;
  if (at >= ENDLESS.tries && triedFor >= ENDLESS.time) return "polling";
  return { earlier: own.earlier, next: own.next, evidence: own.evidence };
}
