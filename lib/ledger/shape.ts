import type { SpanKind } from "../spans/span";
import { type Layer, layerOf } from "./layer";
import { ATTEMPT_OUTCOMES, type AttemptOutcome, type Result, STATED_OUTCOMES, type StatedOutcome } from "./outcomes";
import type { Reading } from "./reading";
import { endingOf, httpCodeOf } from "./result";

export const ATTEMPT_KINDS = ["hedge", "resubmit", "redelivery", "replay", "fallback", "reconnect"] as const;
export type AttemptKind = (typeof ATTEMPT_KINDS)[number];
export type Effect = "committed" | "deduplicated";

/** What layers are described by, apart from their counts. Unlike span names, these have few distinct values. */
export interface Traits {
  service: string;
  version: string | null;
  error: string | null;
  policy: string | null;
  attemptKind: AttemptKind | null;
  breakerName: string | null;
  breakerState: "closed" | "open" | "half_open" | null;
  bulkheadName: string | null;
}

interface Stored extends Traits {
  kind: SpanKind;
  name: string;
  environment: string | null;
  /** As the span names it, if it does. */
  callee: string | null;
  method: string | null;
  rpc: boolean;
  destination: string | null;
  group: string | null;
  /** `chore`: a reconnect, an empty poll or a settlement. `receive`: takes delivery, but does not show the work. */
  role: "work" | "chore" | "receive";
  deadLetters: boolean;
  result: Result;
  redirected: boolean;
  operationName: string | null;
  operationClass: string | null;
  async: boolean;
  statedOutcome: StatedOutcome | null;
  attemptOutcome: AttemptOutcome | null;
  effect: Effect | null;
}

/** All that a span has in common with the many others like it. */
export interface Shape extends Stored {
  /** Identifies the shape, and is how it is stored. */
  text: string;
  traitsText: string;
  /** Its layer when it makes a call, and when it stands with no calling side. */
  callingLayer: Layer;
  ownLayer: Layer;
}

const DEAD_LETTER = /(?:^|[^a-z])(?:dl[qtx]|dead[^a-z]?letter(?:s|ed|queue)?)(?:$|[^a-z])/i;
const SETTLEMENTS = /^(?:DeleteMessage|ChangeMessageVisibility)(?:Batch)?$/;

const isDeadLetterName = (name: string): boolean => DEAD_LETTER.test(name.replace(/([a-z])([A-Z])/g, "$1-$2"));

function calleeOf(reading: Reading): string | null {
  const address = reading.text("server.address");
  const port = reading.text("server.port");
  return (
    reading.text("messaging.destination.name") ??
    reading.text("peer.service") ??
    (address && port ? `${address}:${port}` : address) ??
    reading.text("db.system.name")
  );
}

function roleOf(reading: Reading): Stored["role"] {
  const type = reading.oneOf("messaging.operation.type", ["receive", "settle"]);
  const emptyPoll = type === "receive" && reading.number("messaging.batch.message_count") === 0;
  const settles =
    type === "settle" || (reading.span.kind === "client" && SETTLEMENTS.test(reading.text("rpc.method") ?? ""));
  if (emptyPoll || settles || reading.oneOf("attempt.kind", ["reconnect"])) return "chore";
  return type === "receive" ? "receive" : "work";
}

export function shapeOfText(text: string): Shape {
  const stored = JSON.parse(text) as Stored;
  const { service, version, error, policy, attemptKind, breakerName, breakerState, bulkheadName } = stored;
  const traits: Traits = { service, version, error, policy, attemptKind, breakerName, breakerState, bulkheadName };
  return {
    ...stored,
    text,
    traitsText: JSON.stringify(traits),
    callingLayer: layerOf(service, stored.callee ?? service),
    ownLayer: layerOf(null, service),
  };
}

export function shapeTextOf(reading: Reading): string {
  const { kind, name } = reading.span;
  const destination = reading.text("messaging.destination.name");
  const code = httpCodeOf(reading) ?? 0;
  const stored: Stored = {
    kind,
    name,
    service: reading.text("service.name") ?? "unknown_service",
    version: reading.text("service.version"),
    environment: reading.text("deployment.environment.name"),
    callee: calleeOf(reading),
    method: (reading.text("http.request.method") ?? reading.text("http.method"))?.toUpperCase() ?? null,
    rpc: reading.text("rpc.system.name") !== null || reading.text("rpc.status_code") !== null,
    destination,
    group: reading.text("messaging.consumer.group.name"),
    role: roleOf(reading),
    deadLetters: kind === "producer" && destination !== null && isDeadLetterName(destination),
    ...endingOf(reading),
    redirected: code >= 300 && code < 400,
    operationName: reading.text("operation.name"),
    operationClass: reading.text("operation.class"),
    async: reading.flag("operation.async"),
    statedOutcome: reading.oneOf("operation.outcome", STATED_OUTCOMES),
    attemptKind: reading.oneOf("attempt.kind", ATTEMPT_KINDS),
    attemptOutcome: reading.oneOf("attempt.outcome", ATTEMPT_OUTCOMES),
    effect: reading.oneOf("attempt.effect", ["committed", "deduplicated"]),
    policy: reading.text("attempt.policy"),
    breakerName: reading.text("breaker.name"),
    breakerState: reading.oneOf("breaker.state", ["closed", "open", "half_open"]),
    bulkheadName: reading.text("bulkhead.name"),
  };
  return JSON.stringify(stored);
}
