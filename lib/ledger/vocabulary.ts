import type { WatchedKey } from "../spans/scan";
import { LIBRARIES } from "./libraries";

// Each name that the ledger reads, with the other keys that stand in for it, in order of preference.

/** Names with few distinct values. They make up a span's shape. */
const STEADY = {
  "service.name": [],
  "service.version": [],
  "deployment.environment.name": ["deployment.environment"],
  "operation.name": [],
  "operation.class": [],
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
  "messaging.consumer.group.name": [
    "messaging.destination.subscription.name",
    "messaging.kafka.consumer.group",
    "messaging.kafka.consumer_group",
  ],
  "messaging.operation.type": ["messaging.operation"],
  "messaging.batch.message_count": [],
  "rpc.method": [],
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
  "url.path": [],
  "url.query": [],
  "db.query.text": ["db.statement"],
} as const satisfies Record<string, readonly string[]>;

export type SteadyName = keyof typeof STEADY;
export type VaryingName = keyof typeof VARYING;
export type Name = SteadyName | VaryingName;

export const NAMES = [...Object.keys(STEADY), ...Object.keys(VARYING)] as Name[];

/** Keys of the user's own that stand in for a name. They are preferred to the stock ones. */
export type Mapping = Partial<Record<Name, string[]>>;

const ID_NAMES: Name[] = [
  "operation.key",
  "operation.id",
  "operation.scope",
  "operation.tenant",
  "operation.fingerprint",
  "messaging.message.id",
  "http.request.header.idempotency-key",
];

export const COUNTERS = LIBRARIES.flatMap((library) => library.counters ?? []);

export class Vocabulary {
  constructor(private readonly mapping: Mapping = {}) {}

  keysOf(name: Name): string[] {
    return [...(this.mapping[name] ?? []), name, ...{ ...STEADY, ...VARYING }[name]];
  }

  /** Whether a name that is absent from a span is looked for on its resource. */
  reachesResource(name: Name): boolean {
    return /^(?:service\.|deployment\.|operation\.|attempt\.policy)/.test(name);
  }

  /** Keys whose values identify something, and are never masked. */
  get idKeys(): Set<string> {
    return new Set(ID_NAMES.flatMap((name) => this.keysOf(name)));
  }

  get watched(): WatchedKey[] {
    const steady = new Set((Object.keys(STEADY) as Name[]).flatMap((name) => this.keysOf(name)));
    const all = new Set([...NAMES.flatMap((name) => this.keysOf(name)), ...COUNTERS.map(({ key }) => key)]);
    return [...all].map((key) => ({ key, steady: steady.has(key) }));
  }
}
