// A missing span is evidence only if all spans were reported and counted. This file decides whether they were.
import { sum } from "../../collections";
import type { TraceNode } from "../../ledger/assembly/trace-node";
import { isProducer } from "../../ledger/rules/entries";
import { EXPORT_DELAY_MS } from "../../queries/core/horizons";
import { declaredCompleteness } from "../../queries/core/sources";
import { readAccountingStatus } from "../../store/accounting-status";
import type { AppContext } from "../context";
import { isOfReplay } from "../replay/baseline";
import { countDeliveries, hidesFailure, instrumentationKey, showsFailure } from "./delivery-end";
import { forwardsMessage } from "./harm";
import type { SpanCompleteness, VerdictInput } from "./input";
import { readSpanGaps } from "./span-gaps";
import { wasUndelivered } from "./success";
import { surroundingSpans } from "./surroundings";

const MINUTE_MS = 60_000;
/** Only a trace or an operation with at least this many spans is deferred, or can have reached the ledger's limit. */
const LARGE = 1000;
/** If no span shows when a message was sent, it may have been delivered this long before its first span. */
const LONGEST_WAIT_MS = 10 * MINUTE_MS;

export async function readCompleteness(
  { store, config }: AppContext,
  since: number,
  now: number,
): Promise<SpanCompleteness> {
  const { rebuilding, setAside, partitions } = await readAccountingStatus(store, now * 1000);
  const refusals = since < now ? await store.journal.refusals({ from: since * 1000, to: now * 1000 }) : [];
  const minutes = [...new Set(refusals.map(({ second }) => Math.floor(second / 60) * MINUTE_MS))];
  const waiting = await Promise.all(
    store.partitions.map(({ journal }, at) => journal.heads(partitions[at]?.position ?? 0, 1)),
  );
  // An import's time of receipt is stored negated, so no period counts as complete while an import is waiting.
  const countedUntil = Math.min(...waiting.flat().map(({ receivedAt }) => receivedAt / 1000));
  return {
    service: (name) => declaredCompleteness(name, config) === "complete",
    // A span is exported soon after it ends, so allow for that delay.
    between: (from, to) =>
      rebuilding === 0 &&
      countedUntil > to + EXPORT_DELAY_MS &&
      !minutes.some((minute) => minute > from - MINUTE_MS && minute <= to + MINUTE_MS),
    gaps: since < now ? await readSpanGaps(store.records, since - LONGEST_WAIT_MS) : [],
    large: setAside === 0 && partitions.every(({ sent, heard }, own) => sent[own] === heard[own]),
  };
}

/**
 * A delivery that shows no failure may have left the work to code that has no span, unless another instrumentation
 * covers that code.
 */
function hasUnseenHandler(subject: VerdictInput): boolean {
  const { deliveries } = subject.around;
  const silent = deliveries.filter((delivery) => !showsFailure(delivery, subject));
  const recorders = new Set(silent.map((delivery) => instrumentationKey(delivery, subject)));
  const covering = deliveries.filter((delivery) => !recorders.has(instrumentationKey(delivery, subject)));
  return silent.length > covering.length || !silent.every((delivery) => hidesFailure(delivery, subject));
}

function describeMissingDeliveries(subject: VerdictInput): string | undefined {
  const { letter, around } = subject;
  const seen = countDeliveries(subject);
  const made = Math.max(letter.attempts ?? 0, ...around.deliveries.map(({ span }) => span.fact.tags.number ?? 0));
  if (seen < made) return `only ${seen} of its ${made} deliveries have spans`;
  // A replay restarts the broker's count of deliveries, so the spans of earlier deliveries could satisfy that count.
  const showsReplay = around.deliveries.some(({ span }) => isOfReplay(span.fact, letter.diedAfter));
  if (letter.diedAfter && !showsReplay && !wasUndelivered(letter))
    return "it died again after a replay, and no span shows that delivery";
  const retriesMessage = (node: TraceNode): boolean => {
    const { forwards, destination } = node.fact.shape;
    const toSource = destination === letter.origin && letter.brokerReason !== null;
    return destination !== letter.queue && (forwards === "retry" || toSource) && forwardsMessage(node, subject);
  };
  return !wasUndelivered(letter) && around.deliveries.at(-1)?.beneath.some(retriesMessage)
    ? "its last delivery sent it on for another try, and no span shows that try"
    : undefined;
}

/** Returns the period in which a consumer could have had the message, whether or not a span shows that it did. */
function findLifetime({ letter, joined, around }: VerdictInput, lastEnd: number): { from: number; to: number } {
  const [first] = around.deliveries;
  // A handler that sends the message on for another try does not show when the message was first sent.
  const isSent = joined?.operation.attempts.some(
    (attempt) => isProducer(attempt) && attempt.outer.fact.start <= (first?.span.fact.start ?? Infinity),
  );
  const start = (joined?.operation.startedAt ?? first?.span.fact.start ?? letter.deadAt * 1000) / 1000;
  // RabbitMQ rounds the time of a death down to a second.
  const diedBy = letter.timeOf === "death" ? letter.deadAt + (letter.deadAt % 1000 === 0 ? 1000 : 0) : lastEnd;
  return { from: isSent ? start : start - LONGEST_WAIT_MS, to: Math.max(lastEnd, diedBy) };
}

/** Returns why a missing span might still exist, or undefined if the spans are known to be complete. */
export function explainIncomplete(subject: VerdictInput): string | undefined {
  const { letter, joined, around, complete, now } = subject;
  const nodes = surroundingSpans(around);
  const facts = nodes.map(({ fact }) => fact);
  const partial = facts.find(({ shape }) => shape.weight !== null || !complete.service(shape.service))?.shape;
  if (partial?.weight) return `the spans of ${partial.service} are sampled`;
  if (partial) return `${partial.service} is not declared complete under sources in the configuration`;
  if (around.cut) return "it has so many spans that not all were examined";
  if (joined?.isShortened) return "retention has removed the earlier spans of its operation";
  const missing = describeMissingDeliveries(subject);
  if (missing) return missing;
  const orphan = around.beside.find((node) => node.orphan)?.fact.shape;
  if (orphan) return `the parent of ${orphan.name} in ${orphan.service} is missing, and may have been a delivery`;
  if (hasUnseenHandler(subject)) return "a delivery shows no failure, so its spans may not cover the handler";
  if (!complete.large && sum((joined?.traces ?? []).map((trace) => trace.facts.length)) >= LARGE)
    return "its traces are large, and some of their spans may not have been counted";

  const ends = facts.length ? facts.map(({ end }) => end / 1000) : [letter.deadAt];
  const [first, last] = [Math.min(...ends), Math.max(...ends)];
  if (now - last < EXPORT_DELAY_MS) return "its last spans may still be on their way";
  const lifetime = findLifetime(subject, last);
  const services = new Set(around.deliveries.map(({ span }) => span.fact.shape.service));
  const gap = complete.gaps.find(
    ({ service, from, to }) => from < lifetime.to && to > lifetime.from && (service === null || services.has(service)),
  );
  if (gap?.service)
    return `a process of ${gap.service} stopped sending spans while the message was under way, and may have handled it`;
  if (gap) return "Goodput was not running for part of the time that the message was under way";
  return complete.between(Math.min(first, lifetime.from), last)
    ? undefined
    : "spans of that time were refused, or have not been counted yet";
}
