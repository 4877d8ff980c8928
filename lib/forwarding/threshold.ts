// OpenTelemetry's probability sampling. Each trace has 56 random bits. A sampler keeps the trace if they are at least its
// threshold, and writes the threshold into the trace state as `ot=th:…`.
import { parseSamplingWeight } from "../ledger/facts/span-hints";

const [BITS, DIGITS] = [56, 14];
const OT_ENTRY = /(?:^|,)\s*ot=([^,]*)/;
/** W3C Trace Context allows this many entries. */
const MOST_ENTRIES = 32;

/** Returns a threshold with the fewest digits that keep `share` exact to about five significant digits. */
function formatThreshold(share: number): string {
  const digits = Math.min(DIGITS - 1, 4 + Math.floor(-Math.log2(share) / 4));
  const threshold = Math.min(16 ** digits - 1, Math.round((1 - share) * 16 ** digits));
  return threshold.toString(16).padStart(digits, "0").replace(/0+$/, "") || "0";
}

const readKeptShare = (traceState: string): number => 1 / (parseSamplingWeight(traceState) ?? 1);

/**
 * Returns a number from 0 to 1 that is the same for each span of a trace. A sampler that keeps a share of the traces that
 * it receives keeps those whose rank is below that share.
 */
export function rankTrace(traceId: string, traceState: string): number {
  const stated = /(?:^|;)rv:([0-9a-f]{14})(?:;|\s*$)/.exec(OT_ENTRY.exec(traceState)?.[1] ?? "")?.[1];
  const rank = 1 - Number.parseInt(stated ?? traceId.slice(-DIGITS), 16) / 2 ** BITS;
  // An earlier sampler has dropped the traces of higher rank. The remainder keeps the result below 1 if it has not.
  return (rank / readKeptShare(traceState)) % 1;
}

/** Returns the trace state of a span that a sampler keeps, when it keeps `share` of what it receives. */
export function withThreshold(traceState: string, share: number): string {
  const others = traceState
    .replace(OT_ENTRY, "")
    .split(",")
    .map((entry) => entry.trim())
    .filter(Boolean);
  const values = (OT_ENTRY.exec(traceState)?.[1] ?? "")
    .trim()
    .split(";")
    .filter((value) => value && !/^(?:th|p):/.test(value));
  const own = [`th:${formatThreshold(share * readKeptShare(traceState))}`, ...values].join(";");
  return [`ot=${own}`, ...others].slice(0, MOST_ENTRIES).join(",");
}
