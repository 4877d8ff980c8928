import { groupBy } from "../../collections";
import type { TraitCount } from "../core/traits";

const MOST_CHANGES = 12;
/** A service that reports more values than this is not being changed so often: the attribute holds something else. */
const MOST_VALUES = 50;
/** A value that skips no more buckets than this, as a small canary does, has not come back: it never left. */
const SKIPPED = 10;

export interface ReportedChange {
  t: number;
  service: string;
  what: "version" | "policy";
  to: string;
}

type ReportedTraits = TraitCount<"service" | "version" | "policy">;

/** What one service has reported of one thing. */
interface Reported {
  /** How many buckets it has reported in. */
  buckets: number;
  /** For each value, the last of those buckets that had it. */
  lastSeen: Map<string, number>;
}

/** Where a service began to report a version or a policy that it was not reporting just before. Earliest first. */
export function findChanges(buckets: { t: number; traits: ReportedTraits[] }[]): ReportedChange[] {
  const changes: ReportedChange[] = [];
  const known = { version: new Map<string, Reported>(), policy: new Map<string, Reported>() };
  for (const { t, traits } of buckets) {
    for (const what of ["version", "policy"] as const) {
      const reports = traits.filter((counted) => counted[what] !== null && counted.calling + counted.receiving > 0);
      for (const [service, own] of groupBy(reports, (report) => report.service)) {
        const reported = known[what].get(service) ?? { buckets: 0, lastSeen: new Map() };
        known[what].set(service, reported);
        const bucket = ++reported.buckets;
        for (const report of own) {
          if (reported.lastSeen.size > MOST_VALUES) break;
          const to = report[what] as string;
          if (bucket > 1 && bucket - (reported.lastSeen.get(to) ?? -Infinity) > SKIPPED)
            changes.push({ t, service, what, to });
          reported.lastSeen.set(to, bucket);
        }
      }
    }
  }
  return changes
    .filter(({ what, service }) => (known[what].get(service) as Reported).lastSeen.size <= MOST_VALUES)
    .slice(-MOST_CHANGES);
}
