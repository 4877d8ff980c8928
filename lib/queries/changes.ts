import type { TraitCount } from "./traits";

const MOST_CHANGES = 12;

export interface Change {
  t: number;
  service: string;
  what: "version" | "policy";
  to: string;
}

/** Where a service began to report a version or a policy that it was not reporting just before. Earliest first. */
export function changesIn(buckets: { t: number; traits: TraitCount[] }[]): Change[] {
  const changes: Change[] = [];
  // A value that skips a few buckets, as a small canary does, has not come back: it never left.
  const lastSeen = new Map<string, Map<string, number>>();
  const turns = new Map<string, number>();
  for (const { t, traits } of buckets) {
    for (const what of ["version", "policy"] as const) {
      const reports = traits.filter((counted) => counted[what] !== null && counted.calling + counted.receiving > 0);
      for (const service of new Set(reports.map((report) => report.service))) {
        const key = JSON.stringify([what, service]);
        const seen = lastSeen.get(key) ?? new Map<string, number>();
        const turn = (turns.get(key) ?? 0) + 1;
        const values = new Set(
          reports.flatMap((report) => (report.service === service ? (report[what] as string) : [])),
        );
        for (const to of values) {
          const last = seen.get(to);
          const returned = last !== undefined && turn - last > 10 && [...seen.values()].some((other) => other > last);
          if (turn > 1 && (last === undefined || returned)) changes.push({ t, service, what, to });
        }
        for (const value of values) seen.set(value, turn);
        lastSeen.set(key, seen);
        turns.set(key, turn);
      }
    }
  }
  return changes.slice(-MOST_CHANGES);
}
