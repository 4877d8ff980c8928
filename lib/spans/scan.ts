import { Hash } from "./hash";
import { KeyTable } from "./key-table";
import { messages } from "./protobuf";
import { plainValueOf, type Scalar, scalarOf } from "./span";
import type { Unpacker } from "./unpacker";
import { DELIMITED, delimited, Wire } from "./wire";

/** An attribute that the scanner watches for. */
export interface WatchedKey {
  key: string;
  /** Its values repeat, so they go into the signature. For any other key, only its presence does. */
  steady: boolean;
}

/** What one stored field means, worked out when a span first uses it. */
interface Meaning {
  /** What it adds to a signature. Both are 0 if it adds nothing. */
  a: number;
  b: number;
  /** The index of its key, if it is a watched attribute with a value; or one of the negative kinds below. */
  key: number;
  /** Where that value is. */
  start: number;
  end: number;
  value: Scalar | undefined;
}

const [OTHER, LINK, TRACE_STATE] = [-1, -2, -3];
const STRING_TAG = delimited(1);
const INTEGER_TAG = 3 * 8;
const DOUBLE_TAG = 4 * 8 + 1;
const KIND_TAG = 6 * 8;

/**
 * Reads the watched attributes of the span that an unpacker is at.
 * Spans with equal signatures differ only in their ids, times, links and the values of keys that are not
 * steady or not watched: whatever is worked out from the rest can be worked out once.
 */
export class Scanner {
  hasLinks = false;
  traceState = "";
  readonly signature = new Hash();

  readonly #indexes: KeyTable<number>;
  readonly #hash = new Hash();
  // A key's slot holds the span's value; that slot plus the number of keys holds the resource's.
  readonly #values: Meaning[] = [];
  readonly #seenIn: Float64Array;
  #spanTurn = 0;
  #resourceTurn = 0;
  #wire = new Wire(Buffer.alloc(0));
  #meanings: (Meaning | undefined)[] = [];
  #at = { batch: 0, resource: 0, scope: 0 };
  readonly #origin = new Hash();

  constructor(
    private readonly spans: Unpacker,
    private readonly keys: readonly WatchedKey[],
  ) {
    const indexes = new Map(keys.map(({ key }, index) => [key, index]));
    this.#indexes = new KeyTable((key) => indexes.get(key) ?? OTHER);
    this.#seenIn = new Float64Array(2 * keys.length);
    this.#values = Array.from(this.#seenIn, () => this.#meaning(OTHER, 0, 0));
  }

  scan(): void {
    const { batch, resource, scope, fields, count } = this.spans;
    if (batch !== this.#at.batch || resource !== this.#at.resource || scope !== this.#at.scope) this.#enterOrigin();
    const signature = this.signature.reset(this.#origin.a, this.#origin.b);
    const turn = ++this.#spanTurn;
    this.hasLinks = false;
    this.traceState = "";
    for (let at = 0; at < count; at++) {
      const field = fields[at] as number;
      const meaning = this.#meanings[field] ?? this.#learn(field);
      const { a, b, key } = meaning;
      if (a | b) signature.word(a).word(b);
      if (key >= 0) {
        this.#values[key] = meaning;
        this.#seenIn[key] = turn;
      } else if (key === LINK) this.hasLinks = true;
      else if (key === TRACE_STATE) this.traceState = this.#wire.bytes.toString("latin1", meaning.start, meaning.end);
    }
  }

  /** Where this span keeps a watched key, if it has it. The same slot serves every span with this signature. */
  slotOf(key: string, place: "span" | "resource"): number | undefined {
    const index = this.keys.findIndex((watched) => watched.key === key);
    const slot = place === "span" ? index : index + this.keys.length;
    const turn = place === "span" ? this.#spanTurn : this.#resourceTurn;
    return index >= 0 && this.#seenIn[slot] === turn ? slot : undefined;
  }

  value(slot: number): Scalar | undefined {
    const meaning = this.#values[slot] as Meaning;
    meaning.value ??= this.#valueOf(meaning);
    return meaning.value;
  }

  hashValue(slot: number, into: Hash): void {
    const { start, end } = this.#values[slot] as Meaning;
    into.bytes(this.#wire.view, start, end);
  }

  #valueOf({ start, end }: Meaning): Scalar | undefined {
    const wire = this.#wire;
    wire.position = start + 1;
    const tag = wire.bytes[start];
    if (tag === STRING_TAG && wire.fieldEnd(end) === end) return wire.bytes.toString("utf8", wire.position, end);
    if (tag === DOUBLE_TAG && end - start === 9) return wire.view.getFloat64(start + 1, true);
    if (tag === INTEGER_TAG && end - start <= 8) return wire.varint();
    return scalarOf(plainValueOf(messages.value.decode(wire.bytes.subarray(start, end))));
  }

  #enterOrigin(): void {
    const { batch, resource, scope, bytes, bounds } = this.spans;
    if (batch !== this.#at.batch) {
      this.#wire = new Wire(bytes);
      this.#meanings = [];
    }
    this.#at = { batch, resource, scope };
    const origin = this.#origin.reset();
    const turn = ++this.#resourceTurn;
    this.#each(bounds[resource] as number, bounds[resource + 1] as number, 1, (start, end) =>
      this.#each(start, end, 1, (_, attributeEnd) => {
        this.#hash.reset();
        const meaning = this.#attribute(attributeEnd);
        if (meaning.key < 0) return;
        origin.word(meaning.a).word(meaning.b);
        this.#values[meaning.key + this.keys.length] = meaning;
        this.#seenIn[meaning.key + this.keys.length] = turn;
      }),
    );
    origin.bytes(this.#wire.view, bounds[scope] as number, bounds[scope + 1] as number);
  }

  #each(start: number, end: number, field: number, visit: (start: number, end: number) => void): void {
    const wire = this.#wire;
    wire.position = start;
    while (wire.position < end) {
      const tag = wire.varint();
      if (tag !== delimited(field)) {
        wire.skip(tag, end);
        continue;
      }
      const fieldEnd = wire.fieldEnd(end);
      visit(wire.position, fieldEnd);
      wire.position = fieldEnd;
    }
  }

  #learn(field: number): Meaning {
    const { bounds } = this.spans;
    while (this.#meanings.length < field) this.#meanings.push(undefined);
    this.#meanings[field] = this.#meaningOf(bounds[field] as number, bounds[field + 1] as number);
    return this.#meanings[field];
  }

  #meaningOf(start: number, end: number): Meaning {
    const wire = this.#wire;
    wire.position = start;
    const tag = wire.varint();
    const hash = this.#hash.reset();
    if ((tag & 7) === DELIMITED) wire.fieldEnd(end);
    const content = wire.position;
    if (tag === delimited(9)) return this.#attribute(end);
    if (tag === delimited(13)) return this.#meaning(LINK, content, end);
    if (tag === delimited(3)) return this.#meaning(TRACE_STATE, content, end);
    if (tag === delimited(11)) {
      hash.word(tag);
      this.#each(content, end, 2, (nameStart, nameEnd) => hash.bytes(wire.view, nameStart, nameEnd));
      this.#each(content, end, 3, (_, attributeEnd) => this.#attribute(attributeEnd));
    } else if (tag === KIND_TAG || tag === delimited(5) || tag === delimited(15)) hash.bytes(wire.view, start, end);
    else return this.#meaning(OTHER, content, end);
    return this.#meaning(OTHER, content, end, hash);
  }

  #meaning(key: number, start: number, end: number, hash?: Hash): Meaning {
    return { a: hash ? hash.a : 0, b: hash ? hash.b : 0, key, start, end, value: undefined };
  }

  /** Reads from the wire's position, and adds to the running hash. */
  #attribute(end: number): Meaning {
    const wire = this.#wire;
    let index = OTHER;
    while (wire.position < end) {
      const tag = wire.varint();
      if (tag === delimited(1)) {
        const keyEnd = wire.fieldEnd(end);
        index = this.#indexes.at(wire, wire.position, keyEnd);
        if (index === OTHER) break;
        wire.position = keyEnd;
      } else if (tag === delimited(2) && index !== OTHER) {
        const valueEnd = wire.fieldEnd(end);
        const start = wire.position;
        if (valueEnd === start || (valueEnd - start === 2 && wire.bytes[start] === STRING_TAG)) break;
        this.#hash.word(index);
        if (this.keys[index]?.steady) this.#hash.bytes(wire.view, start, valueEnd);
        return this.#meaning(index, start, valueEnd, this.#hash);
      } else wire.skip(tag, end);
    }
    return this.#meaning(OTHER, 0, 0);
  }
}
