import { Hash, HashCache } from "../../spans/hash";
import type { Packed } from "../../spans/packed";
import { Scanner } from "../../spans/scan";
import { type Span, toScalar } from "../../spans/span";
import { packId, Unpacker, unpackId } from "../../spans/unpacker";
import { AttributeReader } from "./attribute-reader";
import { emptyTags, type Fact, NO_TAGS, type SpanLink, type Tags } from "./fact";
import { isPlaceholderText } from "./placeholders";
import { isReadMethod, readShape } from "./read-shape";
import { classifyHttpRequest } from "./request-purpose";
import type { Shape } from "./shape";
import { NO_HINTS, parseHost, parseSamplingWeight, type SpanHints } from "./span-hints";
import { onlyReads } from "./statement";
import { KEYED_TAGS, NAMED_TAGS, type SetTag } from "./tag-readers";
import { MESSAGE_IDS, type TagAttribute, type Vocabulary } from "./vocabulary";

/**
 * How to read every span that has one signature. A signature is the scanner's hash of what gives a span its shape, and
 * a slot is where the scanner keeps the value of one attribute.
 */
interface ReadingPlan {
  shape: Shape;
  /** The other shapes of spans with this signature, by their `SpanHints`. */
  variants: Map<string, Shape>;
  /** The first part of the request's hash. The values in `requestSlots` complete the hash. */
  requestSeed: Hash;
  requestSlots: number[];
  /** A whole URL is hashed without its host, so that a failover to another address is the same request. */
  fullUrlSlot: number | undefined;
  tagSlots: { slot: number; set: SetTag }[];
  messageIdSlots: number[] | undefined;
  /** The slot is set only when the URL can change the shape. */
  urlSlot: number | undefined;
  userAgentSlot: number | undefined;
  /** The slot is set only when the span's name does not say what its statement does. */
  statementSlot: number | undefined;
}

export interface FactSink {
  /** Chooses the traces to read. Every trace is read if this method is absent. */
  wants?(traceId: string): boolean;
  take(fact: Fact): void;
  /** Is called for each span that cannot be read. */
  fail(error: unknown): void;
}

const MAX_VARIANTS = 1000;
/** Some instrumentations give every statement one name, such as `sql.conn.query`, or the name of the database. */
const GENERAL_STATEMENT_NAME = /(?:^|\.)query$/;

/** Reads the facts of stored spans. Only the first span with each signature is decoded in full. */
export class FactReader {
  readonly #spans = new Unpacker();
  readonly #scanner: Scanner;
  readonly #plans = new HashCache<ReadingPlan>(15);
  readonly #hash = new Hash();
  readonly #messageIdKeys: string[];
  readonly #readsByStatement = new Map<string, boolean>();

  constructor(private readonly vocabulary: Vocabulary) {
    this.#scanner = new Scanner(this.#spans, vocabulary.watched);
    this.#messageIdKeys = vocabulary.listKeys("messaging.message.id");
  }

  read(packed: Packed, block: number, { wants, take, fail }: FactSink): void {
    this.#spans.walk(packed, () => {
      if (wants && !wants(this.#spans.traceId)) return;
      try {
        take(this.#readFact(block));
      } catch (error) {
        fail(error);
      }
    });
  }

  #readFact(block: number): Fact {
    const scanner = this.#scanner;
    scanner.scan();
    const { a, b } = scanner.signature;
    const plan = this.#plans.get(a, b) ?? this.#plans.set(a, b, this.#makePlan());
    this.#hash.reset(plan.requestSeed.a, plan.requestSeed.b);
    if (plan.fullUrlSlot !== undefined) scanner.hashUrlPath(plan.fullUrlSlot, this.#hash);
    for (const slot of plan.requestSlots) scanner.hashValue(slot, this.#hash);
    const { traceId, spanId, parentId, start, end } = this.#spans;
    const request = this.#hash.bits48;
    return {
      traceId,
      spanId,
      parentId,
      start,
      end,
      shape: this.#chooseShape(plan),
      request,
      tags: this.#readTags(plan),
      block,
    };
  }

  #chooseShape({ shape, variants, urlSlot, userAgentSlot, statementSlot }: ReadingPlan): Shape {
    const scanner = this.#scanner;
    const { traceState } = scanner;
    if (urlSlot === undefined && statementSlot === undefined && traceState === "") return shape;
    const textAt = (slot: number | undefined): string => (slot === undefined ? "" : String(scanner.value(slot) ?? ""));
    const url = textAt(urlSlot);
    const host = shape.kind === "client" && shape.callee === null ? parseHost(url) : null;
    const purpose = isReadMethod(shape.method) ? classifyHttpRequest(url, textAt(userAgentSlot)) : null;
    const reads = statementSlot !== undefined && this.#onlyReads(textAt(statementSlot));
    const weight = traceState ? parseSamplingWeight(traceState) : null;
    if (host === null && purpose === null && !reads && weight === null) return shape;

    const key = `${purpose} ${reads} ${weight} ${host}`;
    if (variants.size > MAX_VARIANTS) variants.clear();
    if (!variants.has(key)) variants.set(key, this.#buildShape(this.#spans.decode(), { host, purpose, reads, weight }));
    return variants.get(key) as Shape;
  }

  #onlyReads(statement: string): boolean {
    const known = this.#readsByStatement;
    if (known.size > MAX_VARIANTS) known.clear();
    if (!known.has(statement)) known.set(statement, onlyReads(null, "", statement));
    return known.get(statement) as boolean;
  }

  #buildShape(span: Span, hints: SpanHints): Shape {
    return readShape(new AttributeReader(span, this.vocabulary), hints, this.#scanner.hasLocalParent);
  }

  #readTags({ tagSlots, messageIdSlots, shape }: ReadingPlan): Readonly<Tags> {
    const scanner = this.#scanner;
    const hasDeliveryLinks = scanner.hasLinks && shape.kind === "consumer" && shape.role !== "overhead";
    if (tagSlots.length === 0 && !hasDeliveryLinks && !messageIdSlots && !shape.namesMessage) return NO_TAGS;
    const tags = emptyTags();
    for (const { slot, set } of tagSlots) {
      const value = scanner.value(slot);
      if (value !== undefined) set(tags, value);
    }
    tags.messageId ??= messageIdSlots?.map((slot) => scanner.value(slot)).join(":");
    if (shape.namesMessage) tags.messageId ??= unpackId(this.#spans.spanId);
    if (hasDeliveryLinks) tags.links = this.#readLinks();
    return tags;
  }

  #readLinks(): SpanLink[] {
    return this.#spans.decode().links.map(({ traceId, spanId, attributes }) => {
      const findFirstValue = (keys: string[]): string | undefined =>
        keys.map((key) => toScalar(attributes[key])?.toString()).find((value) => value && !isPlaceholderText(value));
      const parts = MESSAGE_IDS.map((spellings) => spellings.map(findFirstValue)).find(
        (values) => !values.includes(undefined),
      );
      // A link may name its message and have no context to go with it.
      const hasContext = traceId.length === 32 && spanId.length === 16 && /[^0]/.test(spanId) && /[^0]/.test(traceId);
      return {
        traceId: hasContext ? traceId : "",
        spanId: hasContext ? packId(spanId) : "",
        messageId: findFirstValue(this.#messageIdKeys) ?? parts?.join(":"),
      };
    });
  }

  #findSlots(name: TagAttribute): number[] {
    const places = this.vocabulary.reachesResource(name) ? (["span", "resource"] as const) : (["span"] as const);
    return places.flatMap((place) =>
      this.vocabulary.listKeys(name).flatMap((key) => this.#scanner.findSlot(key, place) ?? []),
    );
  }

  #makePlan(): ReadingPlan {
    const shape = this.#buildShape(this.#spans.decode(), NO_HINTS);
    const first = (name: TagAttribute): number[] => this.#findSlots(name).slice(0, 1);
    const findAnySlot = (keys: string[]): number[] =>
      keys.flatMap((key) => this.#scanner.findSlot(key, "span") ?? []).slice(0, 1);
    const full = first("url.full");
    const url = full.length ? full : [...first("url.path"), ...first("url.query")];
    const isMessaging = shape.kind === "producer" || shape.kind === "consumer";
    const messageIds = MESSAGE_IDS.map((parts) => parts.map(findAnySlot)).find((slots) =>
      slots.every(({ length }) => length > 0),
    );
    // Zipkin lower-cases names, and a trace may be held partly in each format.
    const request = [shape.requestName.toLowerCase(), shape.method, shape.destination, shape.group];
    return {
      shape,
      variants: new Map(),
      requestSeed: new Hash().reset().text(JSON.stringify(request)),
      requestSlots: [...(full.length ? [] : url), ...first("db.query.text")],
      fullUrlSlot: full[0],
      tagSlots: [
        ...NAMED_TAGS.flatMap(([name, set]) => this.#findSlots(name).map((slot) => ({ slot, set }))),
        ...KEYED_TAGS.flatMap(([key, set]) => findAnySlot([key]).map((slot) => ({ slot, set }))),
      ],
      messageIdSlots: isMessaging ? messageIds?.flat() : undefined,
      urlSlot: isReadMethod(shape.method) || (shape.kind === "client" && shape.callee === null) ? url[0] : undefined,
      userAgentSlot: first("user_agent.original")[0],
      statementSlot:
        GENERAL_STATEMENT_NAME.test(shape.name) || shape.name === shape.database
          ? first("db.query.text")[0]
          : undefined,
    };
  }
}
