// What is kept about alerts. Times are epoch milliseconds.
import type { Severity } from "../config/alert-names";
import type { Silence } from "../store/prisma/silences";
import { RecordKind } from "../store/records";

export type { Silence };

/** A rule that is broken in one place, just now. */
export interface Breach {
  /** What tells it from the rule's other breaches: a queue, or a finding's kind and layer. */
  subject: string;
  severity: Severity;
  sentence: string;
  /** The view that shows it, as a path and a query. */
  path: string;
  /** It joins an incident that explains any of these names, and draws in what is around those that it explains. */
  around: string[];
  explains: string[];
  /** The diagnosis, if there is one. */
  cause: { title: string; action: string } | null;
  /** Unless this layer is heard from, it is not known to have recovered. */
  layer: string | null;
}

export interface Alert extends Breach {
  rule: string;
  since: number;
  /** Null during its hold time. */
  firedAt: number | null;
  /** Since when it has been seen to be well. */
  wellSince: number | null;
  /** Why nobody can tell whether it has recovered. */
  unknown: string | null;
  incident: string | null;
}

export interface IncidentEvent {
  at: number;
  what: "fired" | "recovered" | "notified" | "dropped";
  rule: string;
  text: string;
}

/** The alerts that have one cause. */
export interface Incident {
  id: string;
  startedAt: number;
  endedAt: number | null;
  title: string;
  action: string | null;
  path: string;
  /** Of the first alert. */
  rule: string;
  severity: Severity;
  /** Each severity that it has been announced with, in order. */
  announced: Severity[];
  log: IncidentEvent[];
}

export interface AlertState {
  id: "state";
  alerts: Alert[];
  open: Incident[];
  /** The UTC date of the last digest. */
  digested: string;
}

/** What a channel is told. */
export interface Notification {
  /** `closed`: it is no longer watched, and is not known to have recovered. */
  event: "firing" | "escalated" | "resolved" | "closed" | "digest" | "test";
  at: number;
  incident: Omit<Incident, "log">;
  alerts: Pick<Alert, "rule" | "severity" | "sentence">[];
}

export interface OutboxEntry {
  id: string;
  channel: string;
  /** The outbox stores it under this name. */
  notice: Notification;
  tries: number;
  nextAt: number;
  failure: string | null;
}

export const STATE = new RecordKind<AlertState>("alertState", () => 0);
/** Those that have ended. */
export const INCIDENTS = new RecordKind<Incident>("incident", ({ endedAt }) => endedAt ?? 0);
export const OUTBOX = new RecordKind<OutboxEntry>("outbox", ({ notice }) => notice.at);
/** Those that have left the outbox: delivered, or given up on with a failure. */
export const DELIVERED = new RecordKind<OutboxEntry>("delivered", ({ notice }) => notice.at);

export const NO_ALERTS: AlertState = { id: "state", alerts: [], open: [], digested: "" };

export const isSilenced = ({ rule }: Pick<Alert, "rule">, silences: Silence[]): boolean =>
  silences.some((silence) => (silence.rule ?? rule) === rule);
