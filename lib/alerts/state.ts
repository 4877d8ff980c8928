// The stored state of alerts. Times are epoch milliseconds.
import type { Severity } from "../config/alert-names";
import type { Silence } from "../store/prisma/silences";
import { RecordKind } from "../store/records";

export type { Silence };

/** What an incident remembers about its cause. The keys name findings. */
export interface KnownCause {
  key: string;
  startedAt: number;
  symptoms: string[];
}

export type OfferedCause = KnownCause & { title: string; action: string };

/** A breach says that a rule is broken in one place at present. */
export interface Breach {
  /**
   * The subject tells this breach from the rule's other breaches. It is a queue, an operation name, or the kind and
   * layer of a finding.
   */
  subject: string;
  severity: Severity;
  sentence: string;
  /** The path and query of the page that shows the breach. */
  path: string;
  /** The breach joins an incident that explains any of these names. */
  around: string[];
  /** A later breach joins the incident of this breach if its `around` holds any of these names. */
  explains: string[];
  /** The diagnosis, if there is one. */
  cause: OfferedCause | null;
  /** When the trouble began, if the diagnosis shows that. */
  startedAt?: number;
  /** The alert can recover only while spans arrive from this layer. */
  layer: string | null;
}

export interface Alert extends Breach {
  rule: string;
  since: number;
  /** This is null until the rule has been broken for its whole hold time. */
  firedAt: number | null;
  /** The time since which the rule has not been broken. */
  wellSince: number | null;
  /** The reason why Goodput cannot tell whether the alert has recovered. */
  unknown: string | null;
  incident: string | null;
}

export interface IncidentEvent {
  at: number;
  what: "fired" | "recovered" | "notified" | "dropped";
  rule: string;
  text: string;
}

/** An incident groups the alerts that have one cause. */
export interface Incident {
  id: string;
  startedAt: number;
  endedAt: number | null;
  title: string;
  action: string | null;
  /** The cause that the title names, if it names one. */
  cause?: KnownCause;
  path: string;
  /** The rule of the incident's first alert. */
  rule: string;
  severity: Severity;
  /** Each severity that the incident has been announced with, in order. */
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

/** A message for a channel. */
export interface Notification {
  /** `closed` means that the incident is no longer watched, and is not known to have recovered. */
  event: "firing" | "escalated" | "resolved" | "closed" | "digest" | "test";
  at: number;
  incident: Omit<Incident, "log">;
  alerts: Pick<Alert, "rule" | "severity" | "sentence">[];
}

export interface OutboxEntry {
  id: string;
  channel: string;
  /** "notice" is the stored name for the notification. */
  notice: Notification;
  tries: number;
  nextAt: number;
  failure: string | null;
}

export const ALERT_STATE = new RecordKind<AlertState>("alertState", () => 0);
/** The incidents that have ended. */
export const INCIDENTS = new RecordKind<Incident>("incident", ({ endedAt }) => endedAt ?? 0);
export const OUTBOX = new RecordKind<OutboxEntry>("outbox", ({ notice }) => notice.at);
/** The entries that have left the outbox, because they were delivered or because delivery failed for good. */
export const DELIVERED = new RecordKind<OutboxEntry>("delivered", ({ notice }) => notice.at);

export const NO_ALERTS: AlertState = { id: "state", alerts: [], open: [], digested: "" };

export const isSilenced = ({ rule }: Pick<Alert, "rule">, silences: Silence[]): boolean =>
  silences.some((silence) => (silence.rule ?? rule) === rule);
