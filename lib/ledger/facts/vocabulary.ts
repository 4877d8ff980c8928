import type { WatchedKey } from "../../spans/scan";
import { DIMENSION_TABLE, SPAN_DIMENSIONS, type SpanDimensionAttribute } from "../dimensions";
import { LIBRARIES } from "../libraries";

// Each name that the ledger reads, with the other keys that stand in for it, in order of preference.

const DIMENSION_NAMES = Object.fromEntries<readonly string[]>(
  SPAN_DIMENSIONS.map((dimension) => [DIMENSION_TABLE[dimension].attribute, []]),
) as Record<SpanDimensionAttribute, readonly string[]>;

/** Names with few distinct values. They make up a span's shape. */
const STEADY = {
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

/** Names whose values differ from one span to the next. */
const VARYING = {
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
  "db.query.text": ["db.statement", "sql.query", "cassandra.query"],
} as const satisfies Record<string, readonly string[]>;

export type SteadyName = keyof typeof STEADY;
export type VaryingName = keyof typeof VARYING;
export type AttributeName = SteadyName | VaryingName;

export const NAMES = [...Object.keys(STEADY), ...Object.keys(VARYING)] as AttributeName[];

/** Keys of the user's own that stand in for a name. They are preferred to the stock ones. */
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

export const MESSAGE_IDS = LIBRARIES.flatMap((library) => library.messageIds ?? []);

const STOCK_KEYS: Record<string, readonly string[]> = { ...STEADY, ...VARYING };

/** SDKs differ in whether a captured header's name has dashes or underscores, and all lower its case. */
function spellingsOf(key: string): string[] {
  const [, prefix, header] = /^((?:http|rpc)\..*\.(?:header|metadata)\.)(.+)$/i.exec(key) ?? [];
  return header ? [key, ...["-", "_"].map((mark) => (prefix + header.replace(/[-_]/g, mark)).toLowerCase())] : [key];
}

export class Vocabulary {
  readonly #keys: Record<string, string[]>;

  constructor(mapping: Mapping = {}) {
    const keysOf = (name: AttributeName): string[] => [
      ...(mapping[name] ?? []).flatMap(spellingsOf),
      name,
      ...(STOCK_KEYS[name] ?? []),
      ...LIBRARIES.flatMap(({ aliases }) => aliases?.[name] ?? []),
    ];
    this.#keys = Object.fromEntries(NAMES.map((name) => [name, [...new Set(keysOf(name))]]));
  }

  keysOf(name: AttributeName): string[] {
    return this.#keys[name] as string[];
  }

  /** Whether a name that is absent from a span is looked for on its resource. */
  reachesResource(name: AttributeName): boolean {
    return name in DIMENSION_NAMES || /^(?:service\.|deployment\.|operation\.|attempt\.policy)/.test(name);
  }

  /** Keys whose values identify something, and are never masked. */
  get idKeys(): Set<string> {
    return new Set(ID_NAMES.flatMap((name) => this.keysOf(name)));
  }

  get watched(): WatchedKey[] {
    const rules = LIBRARIES.flatMap((library) => library.spans ?? []);
    const steady = new Set([
      ...(Object.keys(STEADY) as AttributeName[]).flatMap((name) => this.keysOf(name)),
      ...rules.flatMap(({ values = {} }) => Object.keys(values)),
      ...LIBRARIES.flatMap(({ hiddenRetries }) => (hiddenRetries && "key" in hiddenRetries ? hiddenRetries.key : [])),
    ]);
    const all = new Set([
      ...steady,
      ...NAMES.flatMap((name) => this.keysOf(name)),
      ...rules.flatMap(({ has = [] }) => has),
      ...LIBRARIES.flatMap(({ counters = [] }) => counters.map(({ key }) => key)),
      ...MESSAGE_IDS.flat(2),
    ]);
    return [...all].map((key) => ({ key, steady: steady.has(key) }));
  }
}
