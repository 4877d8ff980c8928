// Finds the periods from which spans may be missing without a trace. Times are epoch milliseconds.
import { groupBy } from "../../collections";
import { EXPORT_DELAY_MS } from "../../queries/core/horizons";
import { DOWNTIMES, PROCESSES, type TracedProcess } from "../../store/processes";
import type { RecordStore } from "../../store/records";

export interface SpanGap {
  /** Null if Goodput was not running, which affects every service. */
  service: string | null;
  from: number;
  to: number;
}

/** While other processes of its service go on, a process is taken to have ended within this time of its last span. */
const LONGEST_IDLE_MS = 60_000;
/** How many of the processes that ended before a period are read, to find those that were the last of their service. */
const EARLIER_PROCESSES = 2000;

/**
 * A process may have taken a message after its last span, and died before it exported anything. If no other process
 * was running, the gap lasts until the next one's first span, because any number may have crashed in between. The
 * latest process of a service leaves no gap, since nothing tells it from one that is idle.
 */
function findServiceGaps(service: string, processes: TracedProcess[]): SpanGap[] {
  const byStart = processes.toSorted((a, b) => a.from - b.from);
  let [started, latestEnd] = [0, 0];
  return processes
    .toSorted((a, b) => a.to - b.to)
    .flatMap(({ to: last }) => {
      for (; (byStart[started]?.from ?? Infinity) <= last; started++)
        latestEnd = Math.max(latestEnd, (byStart[started] as TracedProcess).to);
      const next = byStart[started]?.from;
      if (latestEnd <= last) return next === undefined ? [] : { service, from: last, to: next };
      const replacedAt = Math.max(next ?? Infinity, last + EXPORT_DELAY_MS);
      return { service, from: last, to: Math.min(replacedAt, last + LONGEST_IDLE_MS) };
    });
}

/** Returns at least the gaps that end after `since`. */
export async function readSpanGaps(records: RecordStore, since: number): Promise<SpanGap[]> {
  const from = Math.floor(since - LONGEST_IDLE_MS);
  const processes = [
    ...(await PROCESSES.list(records, { from, limit: Number.MAX_SAFE_INTEGER })),
    ...(await PROCESSES.list(records, { to: from, limit: EARLIER_PROCESSES })),
  ];
  const downtimes = await DOWNTIMES.list(records, { from });
  return [
    ...[...groupBy(processes, ({ service }) => service)].flatMap(([service, own]) => findServiceGaps(service, own)),
    // An exporter gives up after some seconds, and drops the spans of one export period with each failed export.
    ...downtimes.map(({ from, to }) => ({ service: null, from: from - EXPORT_DELAY_MS, to })),
  ].filter(({ to }) => to >= since);
}
