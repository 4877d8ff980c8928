import type { SpanKind } from "../../spans/span";
import { DIMENSION_TABLE, SPAN_DIMENSIONS, type SpanDimension } from "../dimensions";
import { LIBRARIES } from "../libraries";
import type { SpanRole } from "../libraries/library";
import type { AttributeReader } from "./attribute-reader";
import { type Layer, makeLayer } from "./layer";
import { interpretSpan } from "./meaning";
import {
  ATTEMPT_OUTCOMES,
  type AttemptOutcome,
  type SpanResult,
  STATED_OUTCOMES,
  type StatedOutcome,
} from "./outcomes";
import { readEnding, readHttpStatus } from "./span-ending";
import type { SpanHints } from "./span-hints";

const ATTEMPT_KINDS = ["hedge", "resubmit", "redelivery", "replay", "fallback", "reconnect"] as const;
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
  /** How many spans each one stands for, if a sampler says. */
  weight: number | null;
}

interface StoredShape extends Traits {
  kind: SpanKind;
  name: string;
  environment: string | null;
  /** As the span names it, if it does. */
  callee: string | null;
  method: string | null;
  rpc: boolean;
  destination: string | null;
  group: string | null;
  role: SpanRole;
  /** A producer that passes on a message which could not be handled, rather than sending a new one. */
  forwards: "deadLetter" | "retry" | null;
  /** Its name, less the suffix of a retry topic. */
  requestName: string;
  failsDelivery: boolean;
  namesMessage: boolean;
  /** Tries that failed inside it, and have no span of their own. */
  hiddenRetries: number;
  result: SpanResult;
  redirected: boolean;
  operationName: string | null;
  /** The values that the span gives to dimensions with no rule of their own. Null if it gives none. */
  dimensions: Partial<Record<SpanDimension, string>> | null;
  async: boolean;
  statedOutcome: StatedOutcome | null;
  attemptOutcome: AttemptOutcome | null;
  effect: Effect | null;
}

/** All that a span has in common with the many others like it. */
export interface Shape extends StoredShape {
  /** Identifies the shape, and is how it is stored. */
  text: string;
  traitsText: string;
  /** Its layer when it makes a call, and when it stands with no calling side. */
  callingLayer: Layer;
  ownLayer: Layer;
  /** Kept by `cachedShapeIds`. */
  stringIds: ShapeIds;
}

/** The terms of a shape's texts, as one dictionary numbers them. Each is 0 until it is needed. */
interface ShapeIds {
  dictionary: unknown;
  whole: number;
  traits: number;
  callingLayer: number;
  ownLayer: number;
}

export function cachedShapeIds(shape: Shape, dictionary: unknown): ShapeIds {
  if (shape.stringIds.dictionary !== dictionary)
    shape.stringIds = { dictionary, whole: 0, traits: 0, callingLayer: 0, ownLayer: 0 };
  return shape.stringIds;
}

const DEAD_LETTER = /(?:^|[^a-z])(?:dl[qtx]|dead[^a-z]?letter(?:s|ed|queue)?)(?:$|[^a-z])/i;
const RETRY_TOPIC = /[-._]retry(?:[-._]\d+\w{0,2}){0,2}$/i;
const MOST_HIDDEN_RETRIES = 100;

const isDeadLetterName = (name: string): boolean => DEAD_LETTER.test(name.replace(/([a-z])([A-Z])/g, "$1-$2"));

function calleeOf(reading: AttributeReader): string | null {
  const address = reading.text("server.address");
  const port = reading.text("server.port");
  return (
    reading.text("peer.service") ?? (address && port ? `${address}:${port}` : address) ?? reading.text("db.system.name")
  );
}

function roleOf(reading: AttributeReader, meant: SpanRole | undefined, healthCheck: boolean): SpanRole {
  const type = reading.oneOf("messaging.operation.type", ["receive", "settle"]);
  const emptyPoll = type === "receive" && reading.number("messaging.batch.message_count") === 0;
  if (emptyPoll || type === "settle" || reading.oneOf("attempt.kind", ["reconnect"])) return "chore";
  return meant ?? (type === "receive" ? "receive" : healthCheck ? "upkeep" : "work");
}

function hiddenRetriesOf(reading: AttributeReader, result: SpanResult): number {
  const counts = LIBRARIES.map(({ hiddenRetries: sign }) => {
    if (!sign) return 0;
    if ("key" in sign) return Math.floor(Number(reading.raw(sign.key))) || 0;
    // A last try that failed has an event too.
    return (
      reading.span.events.filter(({ name }) => name === sign.event).length -
      (result === "ok" || result === "gaveUp" ? 0 : 1)
    );
  });
  return Math.min(MOST_HIDDEN_RETRIES, Math.max(...counts));
}

function readDimensions(reading: AttributeReader): StoredShape["dimensions"] {
  const given = SPAN_DIMENSIONS.flatMap((dimension) => {
    const value = reading.text(DIMENSION_TABLE[dimension].attribute);
    return value === null ? [] : [[dimension, value]];
  });
  return given.length > 0 ? Object.fromEntries(given) : null;
}

export function parseShape(text: string): Shape {
  const stored = JSON.parse(text) as StoredShape;
  const { service, version, error, policy, attemptKind, breakerName, breakerState, bulkheadName, weight } = stored;
  const traits: Traits = {
    service,
    version,
    error,
    policy,
    attemptKind,
    breakerName,
    breakerState,
    bulkheadName,
    weight,
  };
  // A spread would give each shape a layout of its own, and make every reading of one slow.
  return Object.assign(stored, {
    text,
    traitsText: JSON.stringify(traits),
    callingLayer: makeLayer(service, stored.callee ?? service),
    ownLayer: makeLayer(null, service),
    stringIds: { dictionary: undefined, whole: 0, traits: 0, callingLayer: 0, ownLayer: 0 },
  });
}

export function serialiseShape(reading: AttributeReader, { host, healthCheck, weight }: SpanHints): string {
  const { name } = reading.span;
  const meaning = interpretSpan(reading);
  const kind = meaning.kind ?? reading.span.kind;
  const named = reading.text("messaging.destination.name") ?? meaning.destination ?? null;
  const retried = named !== null && RETRY_TOPIC.test(named);
  const destination = retried ? named.replace(RETRY_TOPIC, "") : named;
  const ending = readEnding(reading, kind);
  const result = meaning.result ?? ending.result;
  const code = readHttpStatus(reading) ?? 0;
  const stored: StoredShape = {
    kind,
    name,
    service: reading.text("service.name") ?? "unknown_service",
    version: reading.text("service.version"),
    environment: reading.text("deployment.environment.name"),
    callee: named ?? calleeOf(reading) ?? meaning.callee ?? host,
    method: (reading.text("http.request.method") ?? reading.text("http.method"))?.trim().toUpperCase() ?? null,
    rpc: meaning.rpc === true || reading.text("rpc.system.name") !== null || reading.text("rpc.status_code") !== null,
    destination,
    group: reading.text("messaging.consumer.group.name"),
    role: roleOf(reading, meaning.role, healthCheck),
    forwards:
      kind !== "producer" || named === null ? null : isDeadLetterName(named) ? "deadLetter" : retried ? "retry" : null,
    requestName: retried ? name.replace(named, () => destination as string) : name,
    failsDelivery: meaning.failsDelivery === true,
    namesMessage: meaning.namesMessage === true,
    hiddenRetries: hiddenRetriesOf(reading, result),
    result,
    error: result === "ok" || result === "silent" ? null : (meaning.error ?? ending.error ?? "error"),
    weight: weight !== null && weight > 1 ? weight : null,
    redirected: code >= 300 && code < 400,
    operationName: reading.text("operation.name"),
    dimensions: readDimensions(reading),
    async: reading.flag("operation.async"),
    statedOutcome: reading.oneOf("operation.outcome", STATED_OUTCOMES),
    attemptKind: reading.oneOf("attempt.kind", ATTEMPT_KINDS) ?? (meaning.repeats ? "resubmit" : null),
    attemptOutcome: reading.oneOf("attempt.outcome", ATTEMPT_OUTCOMES),
    effect: reading.oneOf("attempt.effect", ["committed", "deduplicated"]),
    policy: reading.text("attempt.policy"),
    breakerName: reading.text("breaker.name"),
    breakerState: reading.oneOf("breaker.state", ["closed", "open", "half_open"]),
    bulkheadName: reading.text("bulkhead.name"),
  };
  return JSON.stringify(stored);
}
