// A missing span is evidence only if all spans were reported and counted. This file decides whether they were.
import { sum } from "../../collections";
import { EXPORT_DELAY_MS } from "../../queries/core/horizons";
import { declaredCompleteness } from "../../queries/core/sources";
import { readAccountingStatus } from "../../store/accounting-status";
import type { AppContext } from "../context";
import { countDeliveries, hidesFailure, instrumentationKey, showsFailure } from "./delivery-end";
import type { SpanCompleteness, VerdictInput } from "./input";
import { surroundingSpans } from "./surroundings";

const MINUTE_MS = 60_000;
/** Only a trace or an operation with at least this many spans is deferred, or can have reached the ledger's limit. */
const LARGE = 1000;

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
  return seen < made ? `only ${seen} of its ${made} deliveries have spans` : undefined;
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
  return complete.between(first, last) ? undefined : "spans of that time were refused, or have not been counted yet";
}
