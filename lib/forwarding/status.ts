// Reports how forwarding is going, for the Coverage page, the API, metrics, alerts and `goodput doctor`.
import { type Destination, listDestinations, type SampleSettings } from "../config/forward";
import type { Config } from "../config/schema";
import type { ForwardProgress } from "../store/forwarding";
import { readSealing } from "../store/sealing/state";
import type { Store } from "../store/store";
import { addLoss, countSpansBetween, findNextArrival, loadProgress, REMOVED_CAUSE } from "./progress";

export interface DestinationStatus
  extends Pick<ForwardProgress, "since" | "counts" | "failure" | "losses" | "cappedAt"> {
  name: string;
  /** The address has no password, path or query, because any of them may be a secret. */
  origin: string;
  sample: SampleSettings | null;
  /** How long the oldest span that waits has been due. The wait of a sampled destination is not lag. */
  lagMs: number;
  /** An estimate of the spans that wait. */
  waiting: number;
  /** The spans that sampling and the cap kept from the destination, and their price if there is one. */
  saved: { spans: number; money: number | null };
}

export interface ForwardingStatus {
  destinations: DestinationStatus[];
  costUnit: string | null;
}

async function queryDestination(store: Store, destination: Destination, now: number): Promise<DestinationStatus> {
  const { name, url, sample = null, pricePerMillionSpans: price } = destination;
  const progress = await loadProgress(store, name, now);
  const { positions, since, counts, failure, losses, cappedAt } = progress;
  const ends = await Promise.all(store.partitions.map(({ journal }) => journal.end()));
  // A forwarder that waits for its destination has not yet seen what retention did meanwhile.
  const removed = countSpansBetween(positions, (await readSealing(store)).swept);
  if (removed > 0) addLoss(progress, removed, REMOVED_CAUSE, now);
  const saved = Math.max(0, counts.received - counts.sent - counts.rejected);
  return {
    name,
    origin: new URL(url).origin,
    sample,
    since,
    counts: { ...counts, removed: counts.removed + removed },
    failure,
    losses,
    cappedAt,
    lagMs: Math.max(0, Math.round(now - ((await findNextArrival(store, positions)) ?? now) - (sample?.wait ?? 0))),
    waiting: countSpansBetween(positions, ends) - removed,
    saved: { spans: saved, money: price === undefined ? null : (saved * price) / 1e6 },
  };
}

export const queryForwarding = async (store: Store, config: Config, now: number): Promise<ForwardingStatus> => ({
  destinations: await Promise.all(listDestinations(config, "traces").map((each) => queryDestination(store, each, now))),
  costUnit: config.cost.unit ?? null,
});
