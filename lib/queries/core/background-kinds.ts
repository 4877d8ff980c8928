// The words for each kind of background work, which the pages and the reports share.
import type { BackgroundKind } from "../../ledger/facts/outcomes";

interface KindWords {
  /** Names the kind in a table. */
  label: string;
  /** These two name a number of runs in a sentence. */
  one: string;
  many: string;
  /** Says why a run of this kind is not demand. */
  why: string;
}

export const KIND_WORDS: Record<BackgroundKind, KindWords> = {
  probe: {
    label: "Probe",
    one: "probe",
    many: "probes",
    why: "It is a probe, which only checks that a service is alive.",
  },
  scrape: {
    label: "Scrape",
    one: "metrics scrape",
    many: "metrics scrapes",
    why: "It is a scrape, which only collects metrics.",
  },
  stream: {
    label: "Stream",
    one: "stream",
    many: "streams",
    why: "It is a stream, which stays open while it waits for news.",
  },
  database: {
    label: "Database",
    one: "database call outside any request",
    many: "database calls outside any request",
    why: "It is a call to a database or a cache that has no parent span and no operation.id.",
  },
  connection: {
    label: "Connection",
    one: "connection made outside any request",
    many: "connections made outside any request",
    why: "It only makes a connection or looks up a host, and it has no parent span and no operation.id.",
  },
  queue: {
    label: "Queue",
    one: "command of a queue library",
    many: "commands of a queue library",
    why: "It is a command that a queue library sends for its own needs, and it carries no message.",
  },
  schedule: {
    label: "Schedule",
    one: "idle scheduled task",
    many: "idle scheduled tasks",
    why: "It is a scheduled task that wrote nothing, so it found nothing to do.",
  },
};
