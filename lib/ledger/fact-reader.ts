import { Hash, HashCache } from "../spans/hash";
import { LATEST_MICROS } from "../spans/repair";
import { Scanner } from "../spans/scan";
import { type Scalar, scalarOf } from "../spans/span";
import { COST_SCALE, emptyTags, type Fact, NO_TAGS, type Tags } from "./fact";
import { numberOf, Reading } from "./reading";
import { type Shape, shapeOfText, shapeTextOf } from "./shape";
import { microsOfRfc3339 } from "./timestamp";
import { COUNTERS, type VaryingName, type Vocabulary } from "./vocabulary";

type SetTag = (tags: Tags, value: Scalar) => void;

/** How to read every span with one signature. */
interface Plan {
  shape: Shape;
  /** The request's hash so far, which the values in `requestSlots` complete. */
  requestSeed: Hash;
  requestSlots: number[];
  tagSlots: { slot: number; set: SetTag }[];
}

/** Negative, infinite and unreadable amounts are left out rather than guessed at. */
function amountOf(value: Scalar, scale = 1): number | undefined {
  const amount = numberOf(value);
  return amount !== undefined && amount >= 0 && amount < 1e15 ? Math.round(amount * scale) : undefined;
}

function deadlineOf(value: Scalar): number | undefined {
  const deadline = amountOf(value, 1000) ?? microsOfRfc3339(String(value));
  // Zero is how most languages write "none".
  return deadline && deadline > 0 ? Math.min(deadline, LATEST_MICROS) : undefined;
}

function setter<K extends keyof Tags>(tag: K, read: (value: Scalar) => Tags[K]): SetTag {
  return (tags, value) => {
    tags[tag] ??= read(value);
  };
}

const TAGS: [VaryingName, SetTag][] = [
  ["operation.id", setter("operationId", String)],
  ["operation.scope", setter("scope", String)],
  ["operation.tenant", setter("tenant", String)],
  ["operation.fingerprint", setter("fingerprint", String)],
  ["operation.deadline", setter("deadline", deadlineOf)],
  ["attempt.step", setter("step", String)],
  ["attempt.number", setter("number", amountOf)],
  ["attempt.cost", setter("cost", (value) => amountOf(value, COST_SCALE))],
  ["attempt.timeout_ms", setter("timeout", (value) => amountOf(value, 1000))],
  ["attempt.queued_ms", setter("queued", (value) => amountOf(value, 1000))],
  ["bulkhead.active", setter("bulkheadActive", amountOf)],
  ["bulkhead.limit", setter("bulkheadLimit", amountOf)],
  ["queue.depth", setter("queueDepth", amountOf)],
  ["queue.limit", setter("queueLimit", amountOf)],
  ["messaging.message.id", setter("messageId", String)],
  ["http.request.header.idempotency-key", setter("idempotencyKey", String)],
  [
    "operation.key",
    (tags, value) => {
      tags.businessKeys = [...(tags.businessKeys ?? []), String(value)];
    },
  ],
];

const COUNTER_TAGS = COUNTERS.map(({ key, first }) => ({
  key,
  set: setter("number", (value) => {
    const count = amountOf(value);
    return count === undefined ? undefined : count + 1 - first;
  }),
}));

/** Reads the facts of stored spans. Only the first span with each signature is decoded in full. */
export class FactReader {
  readonly #scanner: Scanner;
  readonly #plans = new HashCache<Plan>(15);
  readonly #hash = new Hash();

  constructor(private readonly vocabulary: Vocabulary) {
    this.#scanner = new Scanner(vocabulary.watched);
  }

  read(batch: Buffer, block: number, take: (fact: Fact) => void): void {
    const scanner = this.#scanner;
    scanner.scan(batch, () => {
      const { a, b } = scanner.signature;
      const plan = this.#plans.get(a, b) ?? this.#plans.set(a, b, this.#plan());
      this.#hash.reset(plan.requestSeed.a, plan.requestSeed.b);
      for (const slot of plan.requestSlots) scanner.hashValue(slot, this.#hash);
      const { traceId, spanId, parentId, start, end } = scanner;
      const { shape } = plan;
      take({ traceId, spanId, parentId, start, end, shape, request: this.#hash.bits48, tags: this.#tags(plan), block });
    });
  }

  #tags({ tagSlots, shape }: Plan): Readonly<Tags> {
    const linked = shape.kind === "consumer" && this.#scanner.hasLinkAttributes ? this.#linkedMessageIds() : undefined;
    if (tagSlots.length === 0 && !linked) return NO_TAGS;
    const tags = emptyTags();
    tags.linkedMessageIds = linked;
    for (const { slot, set } of tagSlots) {
      const value = this.#scanner.value(slot);
      if (value !== undefined) set(tags, value);
    }
    return tags;
  }

  #linkedMessageIds(): string[] | undefined {
    const keys = this.vocabulary.keysOf("messaging.message.id");
    const ids = this.#scanner.decode().links.flatMap(({ attributes }) => {
      const id = keys.map((key) => scalarOf(attributes[key])).find((value) => value !== undefined);
      return id === undefined ? [] : String(id);
    });
    return ids.length ? [...new Set(ids)] : undefined;
  }

  #slotsOf(name: VaryingName): number[] {
    const places = this.vocabulary.reachesResource(name) ? (["span", "resource"] as const) : (["span"] as const);
    return places.flatMap((place) =>
      this.vocabulary.keysOf(name).flatMap((key) => this.#scanner.slotOf(key, place) ?? []),
    );
  }

  #plan(): Plan {
    const shape = shapeOfText(shapeTextOf(new Reading(this.#scanner.decode(), this.vocabulary)));
    const first = (name: VaryingName): number[] => this.#slotsOf(name).slice(0, 1);
    const url = first("url.full");
    return {
      shape,
      requestSeed: new Hash().reset().text(JSON.stringify([shape.name, shape.method, shape.destination, shape.group])),
      requestSlots: [...(url.length ? url : [...first("url.path"), ...first("url.query")]), ...first("db.query.text")],
      tagSlots: [
        ...TAGS.flatMap(([name, set]) => this.#slotsOf(name).map((slot) => ({ slot, set }))),
        ...COUNTER_TAGS.flatMap(({ key, set }) => {
          const slot = this.#scanner.slotOf(key, "span");
          return slot === undefined ? [] : { slot, set };
        }),
      ],
    };
  }
}
