// Says in sentences how a destination is doing. The Coverage page and `goodput doctor` print the same words.
// Client components import this file, so it must not import the store.
import { sum } from "../collections";
import { formatDuration, formatNumber, formatShare, plural } from "../format";
import type { DestinationStatus } from "./status";

const MINUTE_MS = 60_000;
/** A shorter lag is normal, and an earlier loss is no longer a present problem. */
const [NOTABLE_LAG_MS, RECENT_MS] = [MINUTE_MS, 60 * MINUTE_MS];

/** Counts the spans that were rejected or removed in the minutes that end after `time`. */
export const countLostSince = ({ losses }: DestinationStatus, time: number): number =>
  sum(losses.map(({ minute, spans }) => (minute + MINUTE_MS > time ? spans : 0)));

export function describeProblems(status: DestinationStatus, now: number): string[] {
  const { failure, lagMs, waiting, losses } = status;
  const lost = countLostSince(status, now - RECENT_MS);
  return [
    failure && `It has failed for ${formatDuration(now - failure.since)}: ${failure.cause}.`,
    (failure || lagMs > NOTABLE_LAG_MS) &&
      `It is ${formatDuration(lagMs)} behind. The journal holds about ${plural(waiting, "span")} for it.`,
    lost > 0 && `${plural(lost, "span")} did not reach it in the last hour: ${losses.at(-1)?.cause}.`,
  ].flatMap((sentence) => sentence || []);
}

export function describeSelection({ sample }: DestinationStatus): string {
  if (!sample) return "It gets every span.";
  const cap = sample.maxSpansPerSecond ? `, up to ${formatNumber(sample.maxSpansPerSecond)} spans a second` : "";
  return `It gets the operations that matter and ${formatShare(sample.rest)} of the other traces${cap}.`;
}
