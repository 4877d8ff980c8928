// Decides how fast a replay may go, and when it must stop. These functions are pure.
import { formatDuration, formatLayer, formatShare, plural } from "../../format";
import type { LayerHealth } from "./layer-health";

/** What has happened to the messages sent since the replay was last started or resumed. */
export interface ReplayOutcomes {
  done: number;
  /** The latest messages to end, oldest first. True means that the message failed again. */
  recentFailures: boolean[];
  /** How many messages belong to operations that have gained a duplicate effect. */
  duplicated: number;
  /** How many messages under way have a span that would look the same after a failure. */
  unclear: number;
  /** How many messages succeeded each second, over the last few seconds. */
  donePerSecond: number;
  /** How long messages have been under way without any being seen to end. */
  silentMs: number;
}

export interface GuardInput {
  /** The health of live work before the replay began (`usual`), and now (`live`). */
  usual: Map<string, LayerHealth>;
  live: Map<string, LayerHealth>;
  outcomes: ReplayOutcomes;
  /** Why the ledger cannot be trusted at the moment, or null if it can. */
  telemetryFault: string | null;
}

export interface ReplayLimits {
  maxPerSecond: number;
  canary: number;
  silentSeconds: number;
}

/** Fewer attempts than this prove nothing. */
const FEWEST_ATTEMPTS = 10;
const SLOWER = { times: 2, ms: 50 };
const MORE_REFUSED = 0.05;
const DYING = { share: 0.05, count: 3 };
/** The share of a consumer's capacity that live work and replays together may use. */
const MOST_UTILISATION = 0.8;
const SLOWEST_PER_SECOND = 1;

function describeLayerHarm(now: LayerHealth, usual: LayerHealth | undefined): string | undefined {
  const layer = formatLayer(now);
  const readShare = (measure: "refused" | "duplicateEffects", health: LayerHealth | undefined): number =>
    health ? health[measure] / health.attempts : 0;
  if (readShare("duplicateEffects", now) > 2 * readShare("duplicateEffects", usual))
    return `A duplicate effect appeared in live work at ${layer}.`;
  if (now.attempts < FEWEST_ATTEMPTS) return undefined;
  const [refused, usually] = [readShare("refused", now), readShare("refused", usual)];
  if (now.refused >= DYING.count && refused > usually + MORE_REFUSED)
    return `Refusals rose at ${layer}: ${formatShare(refused)} of live attempts, against ${formatShare(usually)} before.`;
  if (usual && usual.attempts >= FEWEST_ATTEMPTS && now.slowMs > SLOWER.times * usual.slowMs + SLOWER.ms)
    return `Live work slowed at ${layer}: one in ten takes ${formatDuration(now.slowMs)}, against ${formatDuration(usual.slowMs)} before.`;
  return undefined;
}

/** Returns why a replay must stop, or undefined if it may continue. */
export function findReasonToStop(
  { usual, live, outcomes, telemetryFault }: GuardInput,
  limits: ReplayLimits,
): string | undefined {
  const { duplicated, recentFailures, done, silentMs, unclear } = outcomes;
  const died = recentFailures.filter(Boolean).length;
  if (duplicated > 0) return `A duplicate effect appeared in ${plural(duplicated, "replayed operation")}.`;
  if (died > 0 && done < limits.canary) return "The canary failed again.";
  if (died >= DYING.count && died / recentFailures.length > DYING.share)
    return `Replays are dying again: ${died} of the last ${recentFailures.length}.`;
  if (telemetryFault) return `Telemetry cannot be trusted: ${telemetryFault}.`;
  if (silentMs > limits.silentSeconds * 1000 && unclear > 0)
    return `The consumer's spans do not show whether ${plural(unclear, "replay")} succeeded. Check that, and plan the rest as an unwatched replay.`;
  if (silentMs > limits.silentSeconds * 1000)
    return `Telemetry went silent: no replay has been seen to end for ${formatDuration(Math.round(silentMs / 1000) * 1000)}.`;
  return Array.from(live, ([text, health]) => describeLayerHarm(health, usual.get(text))).find(Boolean);
}

/**
 * Returns how many messages to send each second. If the consumer reports its number of workers, the replay gets the
 * capacity that live work leaves. In any case the pace is at most twice the rate at which the ledger has seen replays
 * complete.
 */
export function choosePace({ usual, live, outcomes }: GuardInput, { maxPerSecond, canary }: ReplayLimits): number {
  const spare = Array.from(new Map([...usual, ...live]), ([text, { from, capacity }]) =>
    from === null && capacity !== null ? MOST_UTILISATION * capacity - (live.get(text)?.perSecond ?? 0) : Infinity,
  );
  const proven = Math.max(SLOWEST_PER_SECOND, canary, 2 * outcomes.donePerSecond);
  return Math.max(0, Math.min(maxPerSecond, proven, ...spare));
}
