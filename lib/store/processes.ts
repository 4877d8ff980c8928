// Records which processes have sent spans, and when Goodput could not receive any. A process that is killed loses the
// spans that it has not exported, and these records are the only sign of that. Times are epoch milliseconds.
import { RecordKind } from "./records";

/** One process of a traced service. */
export interface TracedProcess {
  id: string;
  service: string;
  /** The earliest start and the latest end of its spans. */
  from: number;
  to: number;
}

/** The time from the last spans before Goodput stopped, until it listened again. */
export interface Downtime {
  id: string;
  from: number;
  to: number;
}

export const PROCESSES = new RecordKind<TracedProcess>("process", ({ to }) => to);
export const DOWNTIMES = new RecordKind<Downtime>("downtime", ({ to }) => to);
