// A shape holds all that a span has in common with many similar spans: its name, kind, service, result and so on. Each
// shape is worked out and stored once, and facts refer to it. read-shape.ts works it out from a span.

import type { SpanKind } from "../../spans/span";
import type { SpanDimension } from "../dimensions";
import type { SpanRole } from "../libraries/library";
import { type Layer, makeLayer } from "./layer";
import type { AttemptOutcome, BackgroundKind, SpanResult, StatedOutcome } from "./outcomes";
import type { StreamName } from "./request-purpose";

export const ATTEMPT_KINDS = ["hedge", "resubmit", "redelivery", "replay", "fallback", "reconnect"] as const;
export type AttemptKind = (typeof ATTEMPT_KINDS)[number];
export type Effect = "committed" | "deduplicated";

/**
 * The properties that describe a layer, apart from its counts. Unlike span names, they have few distinct values. Sealed
 * totals store this JSON, so its names and their order must not change. Totals that were sealed before a property was added
 * lack that property.
 */
export interface Traits {
  service: string;
  version: string | null;
  error: string | null;
  policy: string | null;
  attemptKind: AttemptKind | null;
  breakerName: string | null;
  breakerState: "closed" | "open" | "half_open" | null;
  bulkheadName: string | null;
  /** How many spans each sampled span stands for, if a sampler says. */
  weight: number | null;
  /** The kind of system that the span calls, such as `postgresql`, `openai` or `DynamoDB`. */
  system?: string | null;
  /** The name of the database within that system. */
  database?: string | null;
  /** The queue or topic that the span sends to or consumes from. */
  destination?: string | null;
}

export interface StoredShape extends Traits {
  kind: SpanKind;
  name: string;
  /** The instrumentation that made the span. */
  scope: string;
  environment: string | null;
  /** The callee as the span names it, or null if the span names none. */
  callee: string | null;
  /** The call has a path or an RPC method, and its callee is only an address. Another address may serve it too. */
  mayFailOver: boolean;
  method: string | null;
  rpc: boolean;
  /** The call is known to change nothing: a GET, a HEAD, a query or a request to a language model. */
  reads: boolean;
  destination: string | null;
  group: string | null;
  role: SpanRole;
  /** The kind of background work that the span is, when no operation makes it. */
  background: BackgroundKind | null;
  /** What the request's name says about whether it is a stream. */
  streamName: StreamName | null;
  sendsChunk: boolean;
  handlesRequest: boolean;
  /** Whether the server ends the span when its caller hangs up. Null if that is not known. */
  endsAtHangUp: boolean | null;
  throttlesWith400: boolean;
  /** The span runs a GraphQL operation of this type, or resolves one field. */
  graphql: "query" | "mutation" | "subscription" | "field" | null;
  /** The type and name of the GraphQL operation, such as `mutation Pay`. */
  graphqlName: string | null;
  /** The SDK says that the span's parent is in the same process. This is read only for a SERVER span. */
  localParent: boolean;
  /** Is set on a producer that passes on a message which could not be handled, and does not send a new message. */
  forwards: "deadLetter" | "retry" | null;
  /** The span's name, without the suffix of a retry topic. */
  requestName: string;
  failsDelivery: boolean;
  namesMessage: boolean;
  /** The number of tries that failed inside the span and have no span of their own. */
  hiddenRetries: number;
  result: SpanResult;
  /** See `SpanEnding` for these two. */
  clientError: boolean;
  timeout: boolean;
  httpStatus: number | null;
  operationName: string | null;
  /** The values that the span gives to dimensions with no rule of their own. Null if it gives none. */
  dimensions: Partial<Record<SpanDimension, string>> | null;
  async: boolean;
  statedOutcome: StatedOutcome | null;
  attemptOutcome: AttemptOutcome | null;
  effect: Effect | null;
}

export interface Shape extends StoredShape {
  /** This text identifies the shape, and is its stored form. */
  text: string;
  traitsText: string;
  /** The span's layer when it makes a call. */
  callingLayer: Layer;
  /** The span's layer when it has no calling side. */
  ownLayer: Layer;
  /** Read this cache through `cachedShapeIds`. */
  stringIds: ShapeIds;
}

/** The string ids of a shape's texts in one dictionary. Each id is 0 until it is needed. */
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

export function parseShape(text: string): Shape {
  const stored = JSON.parse(text) as StoredShape;
  const { service, version, error, policy, attemptKind, breakerName, breakerState, bulkheadName, weight } = stored;
  const { system, database, destination } = stored;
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
    system,
    database,
    destination,
  };
  // A spread would give each shape its own V8 hidden class, which makes every read of a shape's property slow.
  return Object.assign(stored, {
    text,
    traitsText: JSON.stringify(traits),
    callingLayer: makeLayer(service, stored.callee ?? service),
    ownLayer: makeLayer(null, service),
    stringIds: { dictionary: undefined, whole: 0, traits: 0, callingLayer: 0, ownLayer: 0 },
  });
}
