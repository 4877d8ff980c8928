// Answers a verdict's third question: did an earlier try take effect?
import { findTraits } from "../../brokers";
import { formatLayer, plural } from "../../format";
import type { TraceNode } from "../../ledger/assembly/trace-node";
import type { Fact } from "../../ledger/facts/fact";
import { isAdmitted } from "../../ledger/facts/outcomes";
import { statedEffect } from "../../ledger/rules/work";
import { packId } from "../../spans/unpacker";
import { explainIncomplete } from "./completeness";
import { findDeduplicatedCalls, groupCallsBeneath } from "./deduplication";
import { countDeliveries, findFailedCalls, isBatch, showsFailure } from "./delivery-end";
import { assessHarm, type Harm } from "./harm";
import type { Conclusion, VerdictInput } from "./input";
import { findRolledBack } from "./rollbacks";
import { findReplayedDeliveries, findSuccesses, wasUndelivered } from "./success";
import { type Delivery, surroundingSpans } from "./surroundings";
import { isKind, isWithin } from "./trace-index";

/**
 * `done` means that the message's step took effect. A replay is harmless only if the answer is `none` or
 * `deduplicated`.
 */
export type ReplayEffect = Conclusion<"done" | "uncertain" | "none" | "deduplicated" | "unknown">;

/** How the delivery that a replay caused ended. `unclear` means that its span would look the same after a failure. */
export type ReplayEnd = "done" | "failed" | "unclear";

interface Harms extends Record<Exclude<Harm, "none">, TraceNode[]> {
  /** Calls that may write, but that a repeat does not carry out twice. */
  guarded: TraceNode[];
}

const conclude = (answer: ReplayEffect["answer"], evidence: string): ReplayEffect => ({ answer, evidence });

const describeSpan = (span: TraceNode, { readLayer }: VerdictInput): string =>
  `${formatLayer(readLayer(span))} ${span.fact.shape.name}`;

function findNodes(facts: Fact[], { around }: VerdictInput): TraceNode[] {
  const wanted = new Set(facts);
  return wanted.size ? surroundingSpans(around).filter(({ fact }) => wanted.has(fact)) : [];
}

function collectHarms(subject: VerdictInput): Harms {
  const { around, own, now } = subject;
  const guards = findNodes(
    findDeduplicatedCalls(own.tries, now).map(({ outer }) => outer.fact),
    subject,
  );
  const harms: Harms = { wrote: [], lost: [], unclear: [], guarded: [] };
  const rolledBack = findRolledBack(subject);
  for (const node of surroundingSpans(around)) {
    const harm = rolledBack.has(node) ? "none" : assessHarm(node, subject);
    if (harm !== "none") harms[guards.some((guard) => isWithin(node, guard)) ? "guarded" : harm].push(node);
  }
  return harms;
}

/**
 * Returns the attempts at the message's only write, if the callee states that the write committed and only the answer
 * was lost.
 */
function findLostAnswers(subject: VerdictInput, { wrote, lost, unclear }: Harms): TraceNode[] {
  const [call, ...more] = groupCallsBeneath(subject.own.tries).filter((attempts) => attempts.some(statedEffect));
  if (!call || more.length > 0 || subject.around.deliveries.some((delivery) => isBatch(delivery, subject))) return [];
  const findAttemptNodes = (attempts: typeof call): TraceNode[] =>
    findNodes(
      attempts.map(({ outer }) => outer.fact),
      subject,
    );
  const attempts = findAttemptNodes(call);
  const alone = [...wrote, ...lost, ...unclear].every((node) => attempts.some((attempt) => isWithin(node, attempt)));
  return alone && attempts.every(({ fact }) => fact.shape.result !== "ok")
    ? findAttemptNodes(call.filter(statedEffect))
    : [];
}

function judgeDone(subject: VerdictInput, harms: Harms): ReplayEffect | undefined {
  const { around, joined } = subject;
  const [success] = findSuccesses(subject);
  if (success?.stated) return conclude("done", "A try at handling it states that its work was done.");
  if (success) {
    const { deliveries } = around;
    return conclude(
      "done",
      `Try ${deliveries.indexOf(success.delivery) + 1} of ${deliveries.length} at handling it succeeded.`,
    );
  }
  const [committed] = findLostAnswers(subject, harms);
  if (committed)
    return conclude(
      "done",
      `${describeSpan(committed, subject)} committed its effect, although its caller saw a failure.`,
    );
  const doubts = findDoubts(subject, harms);
  return doubts.length > 0 && joined?.operation.resolution?.outcome === "completed" && wasChecked(doubts, subject)
    ? conclude("done", "An operator checked its uncertain write, and recorded that it took effect.")
    : undefined;
}

/** Returns the writes that got no answer, and the deliveries that show neither an ending nor a call. */
const findDoubts = ({ around, own }: VerdictInput, { lost }: Harms): TraceNode[] => [
  ...lost,
  ...around.deliveries
    .filter(({ span, beneath }) => {
      const counted = own.tries.find(({ outer }) => outer.fact === span.fact);
      return beneath.length === 0 && counted?.outcome === "uncertain";
    })
    .map(({ span }) => span),
];

/** An operator's resolution covers only the writes that the operation showed as uncertain at the time. */
function wasChecked(doubts: TraceNode[], { joined }: VerdictInput): boolean {
  const { resolution, attempts = [] } = joined?.operation ?? {};
  const shown = new Set(attempts.flatMap(({ sides }) => sides.map(({ fact }) => fact)));
  return doubts.every(({ fact }) => shown.has(fact) && fact.end <= (resolution?.at ?? 0));
}

function judgeWithoutDeliveries(subject: VerdictInput): ReplayEffect {
  const { letter, joined, own, around, kind, complete } = subject;
  if (kind === "timeout") return conclude("uncertain", "It timed out, and no span shows whether the work went on.");
  if (!joined) return conclude("unknown", "No operation in the ledger has its operation id, message id or trace.");
  if (own.ambiguous) return conclude("unknown", "Several deliveries in its operation could be this message.");
  const untouched = around.beside.length === 0 && joined.operation.weight === null && complete.service(null);
  return wasUndelivered(letter) && untouched && !explainIncomplete(subject)
    ? conclude("none", "The broker dropped it undelivered, and no consumer has a span for it.")
    : conclude("unknown", "Its operation has no span of this message being handled.");
}

/**
 * Whether this supposed delivery is really the sender. A consumer handles a broker's message, and a request that failed
 * after sending the message is not that consumer.
 */
function isSender({ span, beneath }: Delivery, { letter }: VerdictInput): boolean {
  if (isKind(span, "consumer") || span.fact.shape.statedOutcome === "dead_lettered") return false;
  const carried = packId(letter.clues.spanId ?? "");
  return (
    !["envelope", "csv", "span"].includes(letter.format) &&
    (!isKind(span, "internal") || [span, ...beneath].some(({ fact }) => fact.spanId === carried))
  );
}

function judgeRisk(subject: VerdictInput, harms: Harms): ReplayEffect | undefined {
  const { around, own, letter, joined, kind } = subject;
  const [written] = harms.wrote;
  if (written)
    return conclude(
      "uncertain",
      `${describeSpan(written, subject)} went through although the message failed, and a replay would repeat it.`,
    );
  const doubts = findDoubts(subject, harms);
  const ends = around.deliveries.map(({ span }) => span);
  const ruledOut = joined?.operation.resolution?.outcome === "failed" && wasChecked([...doubts, ...ends], subject);
  if (doubts[0] && !ruledOut)
    return conclude(
      "uncertain",
      `${describeSpan(doubts[0], subject)} timed out or was cut off, and nothing shows how it ended.`,
    );
  const last = around.deliveries.findLast((delivery) => showsFailure(delivery, subject));
  if (
    kind === "timeout" &&
    !ruledOut &&
    !(last && findFailedCalls(last, subject).some((call) => !isKind(call, "internal")))
  )
    return conclude("uncertain", "It timed out, and no span shows what it was waiting for.");
  const reached =
    findTraits(letter).replayReachesOtherConsumers &&
    own.others.find(({ outcome, outer }) => isAdmitted(outcome) && !ends.some(({ fact }) => fact === outer.fact));
  return reached
    ? conclude("uncertain", `A replay also reaches ${reached.layer.to}, which has had this record already.`)
    : undefined;
}

/** Judges whether an earlier try already took effect, and whether another try would do harm. */
export function judgeEarlierTries(subject: VerdictInput): ReplayEffect {
  const { letter, around, deduplicating } = subject;
  const harms = collectHarms(subject);
  const finished = judgeDone(subject, harms);
  if (finished) return finished;
  if (deduplicating)
    return conclude("deduplicated", `The configuration says that the consumers of ${letter.origin} deduplicate.`);
  if (letter.sent && findReplayedDeliveries(subject).length === 0) {
    const how = {
      sending: "is being replayed",
      sent: "was replayed",
      doubt: "may have been replayed",
      copy: "has a copy that was replayed",
    };
    return conclude("uncertain", `It ${how[letter.sent.state]}, and no span shows that delivery yet.`);
  }
  if (around.deliveries.length === 0) return judgeWithoutDeliveries(subject);
  const risky = judgeRisk(subject, harms);
  if (risky) return risky;

  if (around.deliveries.some((delivery) => isSender(delivery, subject)))
    return conclude("unknown", "Its operation has no span of this message being handled.");
  const [unclear] = harms.unclear;
  if (unclear) return conclude("unknown", `Nothing shows whether ${describeSpan(unclear, subject)} wrote anything.`);
  const incomplete = explainIncomplete(subject);
  if (incomplete) return conclude("unknown", `No span shows an effect, but ${incomplete}.`);
  const [guarded] = harms.guarded;
  const tries = plural(countDeliveries(subject), "try", "tries");
  return guarded
    ? conclude("deduplicated", `${describeSpan(guarded, subject)} deduplicates, and nothing else was written.`)
    : conclude("none", `Nothing was written in ${tries}, and every service that took part reports all its spans.`);
}

/**
 * Returns undefined until a span shows the delivery that the replay caused. A success before the replay does not count.
 */
export function findReplayEnd(subject: VerdictInput): ReplayEnd | undefined {
  const replayed = findReplayedDeliveries(subject);
  if (replayed.length === 0) return undefined;
  const proofs = [
    ...findSuccesses(subject).map(({ delivery }) => delivery.span),
    ...findLostAnswers(subject, collectHarms(subject)),
  ];
  if (proofs.some((node) => replayed.some(({ span }) => isWithin(node, span)))) return "done";
  return replayed.some((delivery) => showsFailure(delivery, subject)) ? "failed" : "unclear";
}
