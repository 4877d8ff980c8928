import type { WatchedKey } from "../../spans/scan";
import { DIMENSION_TABLE, SPAN_DIMENSIONS, type SpanDimensionAttribute } from "../dimensions";
import { LIBRARIES } from "../libraries";

// The tables list each attribute that the ledger reads, with the other keys that stand in for it, in order of
// preference.

const DIMENSION_NAMES = Object.fromEntries<readonly string[]>(
  SPAN_DIMENSIONS.map((dimension) => [DIMENSION_TABLE[dimension].attribute, []]),
) as Record<SpanDimensionAttribute, readonly string[]>;

/** Attributes with few distinct values. They make up a span's shape. */
const SHAPE_ATTRIBUTES = {
  "service.name": [],
  "service.version": [],
  "deployment.environment.name": ["deployment.environment"],
  "operation.name": [],
  ...DIMENSION_NAMES,
  "operation.async": [],
  "operation.outcome": [],
  "attempt.kind": [],
  "attempt.outcome": [],
  "attempt.effect": [],
  "attempt.policy": [],
  "breaker.name": [],
  "breaker.state": [],
  "bulkhead.name": [],
  "peer.service": ["service.peer.name"],
  "server.address": ["net.peer.name"],
  "server.port": ["net.peer.port"],
  "http.request.method": [],
  "http.method": [],
  "http.response.status_code": ["http.status_code"],
  "rpc.system.name": ["rpc.system"],
  "rpc.status_code": ["rpc.response.status_code", "rpc.grpc.status_code", "grpc.status_code"],
  "db.system.name": ["db.system"],
  "db.namespace": ["db.name"],
  "db.response.status_code": [],
  "gen_ai.provider.name": [],
  "graphql.operation.type": [],
  "graphql.operation.name": [],
  "messaging.destination.name": ["messaging.destination"],
  "messaging.consumer.group.name": ["messaging.destination.subscription.name"],
  "messaging.operation.type": ["messaging.operation"],
  "messaging.batch.message_count": [],

  error: [],
  "error.type": ["http.error_name"],
  "error.message": ["grpc.error_message", "http.error_message"],
  "exception.type": [],
  "exception.message": [],
} as const satisfies Record<string, readonly string[]>;

/** Attributes whose values differ from one span to the next. They make up a span's tags and its request. */
const TAG_ATTRIBUTES = {
  "operation.id": [],
  "operation.scope": [],
  "operation.tenant": [],
  "operation.deadline": [],
  "operation.fingerprint": [],
  /** Every key mapped to this one is a business key, such as an order number, that finds its operation. */
  "operation.key": [],
  "attempt.number": [],
  "attempt.step": [],
  "attempt.cost": [],
  "attempt.timeout_ms": [],
  "attempt.queued_ms": [],
  "bulkhead.active": [],
  "bulkhead.limit": [],
  "queue.depth": [],
  "queue.limit": [],
  "messaging.message.id": ["messaging.message_id"],
  "http.request.header.idempotency-key": ["http.request.header.idempotency_key"],
  "url.full": ["http.url", "http.target"],
  "url.path": ["http.path"],
  "user_agent.original": ["http.user_agent"],
  "url.query": [],
  "graphql.field.name": [],
  "db.query.text": ["db.statement", "sql.query", "cassandra.query"],
} as const satisfies Record<string, readonly string[]>;

export type ShapeAttribute = keyof typeof SHAPE_ATTRIBUTES;
export type TagAttribute = keyof typeof TAG_ATTRIBUTES;
export type AttributeName = ShapeAttribute | TagAttribute;

export const NAMES = [...Object.keys(SHAPE_ATTRIBUTES), ...Object.keys(TAG_ATTRIBUTES)] as AttributeName[];

/** The user's own keys that stand in for an attribute. They are preferred to the stock keys. */
export type Mapping = Partial<Record<AttributeName, string[]>>;

const ID_NAMES: AttributeName[] = [
  "operation.key",
  "operation.id",
  "operation.scope",
  "operation.tenant",
  "operation.fingerprint",
  "messaging.message.id",
  "http.request.header.idempotency-key",
];

/** Of a stack trace, only the lines that name the causes of the exception make up a span's shape. */
export const STACK_TRACE = "exception.stacktrace";
export const CAUSED_BY = "\nCaused by: ";

export const MESSAGE_IDS = LIBRARIES.flatMap((library) => library.messageIds ?? []);

/** For each alias that is too general to be read on every span, the attributes that its span must have too. */
const NEEDED_WITH_ALIAS = new Map(
  LIBRARIES.flatMap(({ aliases = {}, aliasesNeed }) =>
    aliasesNeed ? Object.values(aliases).flatMap((keys) => keys.map((key) => [key, aliasesNeed] as const)) : [],
  ),
);

const STOCK_KEYS: Record<string, readonly string[]> = { ...SHAPE_ATTRIBUTES, ...TAG_ATTRIBUTES };

/** SDKs differ in whether a captured header's name has dashes or underscores. All of them write it in lower case. */
function listSpellings(key: string): string[] {
  const [, prefix, header] = /^((?:http|rpc)\..*\.(?:header|metadata)\.)(.+)$/i.exec(key) ?? [];
  return header ? [key, ...["-", "_"].map((mark) => (prefix + header.replace(/[-_]/g, mark)).toLowerCase())] : [key];
}

export class Vocabulary {
  readonly #keys: Record<string, string[]>;

  constructor(private readonly mapping: Mapping = {}) {
    const listKeys = (name: AttributeName): string[] => [
      ...(mapping[name] ?? []).flatMap(listSpellings),
      name,
      ...(STOCK_KEYS[name] ?? []),
      ...LIBRARIES.flatMap(({ aliases }) => aliases?.[name] ?? []),
    ];
    this.#keys = Object.fromEntries(NAMES.map((name) => [name, [...new Set(listKeys(name))]]));
  }

  listKeys(name: AttributeName): string[] {
    return this.#keys[name] as string[];
  }

  /** Returns the attributes that a span must have for `key` to stand in for `name`. The user's own keys need none. */
  listNeeded(name: AttributeName, key: string): string[] {
    return this.mapping[name]?.includes(key) ? [] : (NEEDED_WITH_ALIAS.get(key) ?? []);
  }

  /** Whether a name that is absent from a span is looked for on its resource. */
  reachesResource(name: AttributeName): boolean {
    return name in DIMENSION_NAMES || /^(?:service\.|deployment\.|operation\.|attempt\.policy)/.test(name);
  }

  /** Keys whose values identify something, and are never masked. */
  get idKeys(): Set<string> {
    return new Set(ID_NAMES.flatMap((name) => this.listKeys(name)));
  }

  /** The keys that the scanner must find. The value of a `steady` key is part of a span's signature. */
  get watched(): WatchedKey[] {
    const rules = LIBRARIES.flatMap((library) => library.spans ?? []);
    const shapeKeys = new Set([
      ...(Object.keys(SHAPE_ATTRIBUTES) as AttributeName[]).flatMap((name) => this.listKeys(name)),
      ...rules.flatMap(({ values = {} }) => Object.keys(values)),
      ...LIBRARIES.flatMap(({ hiddenRetries }) => (hiddenRetries && "key" in hiddenRetries ? hiddenRetries.key : [])),
    ]);
    const all = new Set([
      ...shapeKeys,
      ...NAMES.flatMap((name) => this.listKeys(name)),
      ...rules.flatMap(({ has = [], lacks = [] }) => [...has, ...lacks]),
      ...LIBRARIES.flatMap(({ counters = [] }) => counters.map(({ key }) => key)),
      ...MESSAGE_IDS.flat(2),
      ...[...NEEDED_WITH_ALIAS.values()].flat(),
      STACK_TRACE,
    ]);
    return [...all].map((key) => ({
      key,
      steady: shapeKeys.has(key),
      steadyLines: key === STACK_TRACE ? Buffer.from(CAUSED_BY) : undefined,
    }));
  }
}
