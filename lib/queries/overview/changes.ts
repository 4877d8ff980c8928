import { groupBy } from "../../collections";
import type { TraitCount } from "../core/traits";

const MOST_CHANGES = 12;
/** If a service reports more values than this, the attribute holds something other than a version or a policy. */
const MOST_VALUES = 50;
/**
 * A small canary can be missing from some buckets. A value that skips no more buckets than this is not a new change.
 */
export const SKIPPED = 10;

export interface ReportedChange {
  t: number;
  service: string;
  what: "version" | "policy";
  to: string;
}

export const describeChange = ({ service, what, to }: ReportedChange): string =>
  `${service} began to report ${what} ${to}`;

type ReportedTraits = TraitCount<"service" | "version" | "policy">;

/** The versions, or the policies, that one service has reported. */
interface Reported {
  /** The number of buckets in which the service has reported. */
  buckets: number;
  /** For each value, the number of the last such bucket that had the value. */
  lastSeen: Map<string, number>;
}

/** Finds the times when a service began to report a new version or policy, earliest first. */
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
