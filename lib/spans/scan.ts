import { Hash } from "./hash";
import { KeyTable } from "./key-table";
import { messages } from "./protobuf";
import { type Scalar, toPlainValue, toScalar } from "./span";
import type { Unpacker } from "./unpacker";
import { DELIMITED, delimited, Wire } from "./wire";

/** An attribute that the scanner watches for. */
export interface WatchedKey {
  key: string;
  /** Its values repeat, so they go into the signature. For any other key, only its presence does. */
  steady: boolean;
}

// What a stored field means is worked out when a span first uses it, and is kept as six numbers:
/** What it adds to a signature. Both are 0 if it adds nothing. */
const [A, B] = [0, 1];
/** The index of its key, if it is a watched attribute with a value; or one of the negative kinds below. */
const KEY = 2;
/** Where that value is. */
const [START, END] = [3, 4];
/** The batch that it was worked out in. */
const BATCH = 5;
const MEANING = 6;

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
  /** A key's slot has the meaning of the span's value; that slot plus the number of keys has the resource's. */
  readonly #slots: Int32Array;
  readonly #seenIn: Float64Array;
  #spanTurn = 0;
  #resourceTurn = 0;
  #wire = new Wire(Buffer.alloc(0));
  /** A meaning for each key of the resource, one to work in, and then one for each of the batch's fields. */
  #meanings = new Int32Array(MEANING * 4096);
  /** By meaning, once it is asked for. */
  #values: (Scalar | undefined)[] = [];
  #at = { batch: 0, resource: 0, scope: 0 };
  readonly #origin = new Hash();

  constructor(
    private readonly spans: Unpacker,
    private readonly keys: readonly WatchedKey[],
  ) {
    const indexes = new Map(keys.map(({ key }, index) => [key, index]));
    this.#indexes = new KeyTable((key) => indexes.get(key) ?? OTHER);
    this.#seenIn = new Float64Array(2 * keys.length);
    this.#slots = new Int32Array(2 * keys.length);
  }

  scan(): void {
    const { batch, resource, scope, fields, count, fieldCount } = this.spans;
    const first = this.keys.length + 1;
    if (MEANING * (first + fieldCount) > this.#meanings.length) this.#grow(2 * (first + fieldCount));
    if (batch !== this.#at.batch || resource !== this.#at.resource || scope !== this.#at.scope) this.#enterOrigin();
    const meanings = this.#meanings;
    let { a, b } = this.#origin;
    const turn = ++this.#spanTurn;
    this.hasLinks = false;
    this.traceState = "";
    for (let at = 0; at < count; at++) {
      const meaning = first + (fields[at] as number);
      const base = meaning * MEANING;
      if (meanings[base + BATCH] !== (batch | 0)) this.#learn(fields[at] as number, meaning);
      if ((meanings[base + A] as number) | (meanings[base + B] as number)) {
        a = (Math.imul(a ^ (a >>> 15), 0x9e3779b1) + (meanings[base + A] as number)) | 0;
        b = (Math.imul(b ^ (b >>> 13), 0x85ebca77) + (meanings[base + B] as number)) | 0;
      }
      const key = meanings[base + KEY] as number;
      if (key >= 0) {
        this.#slots[key] = meaning;
        this.#seenIn[key] = turn;
      } else if (key === LINK) this.hasLinks = true;
      else if (key === TRACE_STATE)
        this.traceState = this.#wire.bytes.toString("latin1", meanings[base + START], meanings[base + END]);
    }
    this.signature.reset(a, b);
  }

  /** Where this span keeps a watched key, if it has it. The same slot serves every span with this signature. */
  slotOf(key: string, place: "span" | "resource"): number | undefined {
    const index = this.keys.findIndex((watched) => watched.key === key);
    const slot = place === "span" ? index : index + this.keys.length;
    const turn = place === "span" ? this.#spanTurn : this.#resourceTurn;
    return index >= 0 && this.#seenIn[slot] === turn ? slot : undefined;
  }

  value(slot: number): Scalar | undefined {
    const meaning = this.#slots[slot] as number;
    this.#values[meaning] ??= this.#valueOf(this.#part(meaning, START), this.#part(meaning, END));
    return this.#values[meaning];
  }

  hashValue(slot: number, into: Hash): void {
    const meaning = this.#slots[slot] as number;
    into.bytes(this.#wire.view, this.#part(meaning, START), this.#part(meaning, END));
  }

  #part(meaning: number, part: number): number {
    return this.#meanings[meaning * MEANING + part] as number;
  }

  #valueOf(start: number, end: number): Scalar | undefined {
    const wire = this.#wire;
    wire.position = start + 1;
    const tag = wire.bytes[start];
    if (tag === STRING_TAG && wire.fieldEnd(end) === end) return wire.bytes.toString(undefined, wire.position, end);
    if (tag === DOUBLE_TAG && end - start === 9) return wire.view.getFloat64(start + 1, true);
    if (tag === INTEGER_TAG && end - start <= 8) return wire.varint();
    return toScalar(toPlainValue(messages.value.decode(wire.bytes.subarray(start, end))));
  }

  #grow(count: number): void {
    const meanings = new Int32Array(MEANING * count);
    meanings.set(this.#meanings);
    this.#meanings = meanings;
  }

  #enterOrigin(): void {
    const { batch, resource, scope, bytes, bounds } = this.spans;
    const spare = this.keys.length;
    if (batch !== this.#at.batch) {
      this.#wire = new Wire(bytes);
      this.#values = new Array(2048);
    }
    this.#at = { batch, resource, scope };
    const origin = this.#origin.reset();
    const turn = ++this.#resourceTurn;
    this.#each(bounds[resource] as number, bounds[resource + 1] as number, 1, (start, end) =>
      this.#each(start, end, 1, (_, attributeEnd) => {
        this.#hash.reset();
        this.#attribute(attributeEnd, spare);
        const key = this.#part(spare, KEY);
        if (key < 0) return;
        origin.word(this.#hash.a).word(this.#hash.b);
        this.#mean(key, key, this.#part(spare, START), this.#part(spare, END), false);
        this.#values[key] = undefined;
        this.#slots[key + spare] = key;
        this.#seenIn[key + spare] = turn;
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

  #learn(field: number, meaning: number): void {
    const { bounds, batch } = this.spans;
    const start = bounds[field] as number;
    const end = bounds[field + 1] as number;
    const wire = this.#wire;
    wire.position = start;
    const tag = wire.varint();
    this.#hash.reset();
    if ((tag & 7) === DELIMITED) wire.fieldEnd(end);
    const content = wire.position;
    if (tag === delimited(9)) this.#attribute(end, meaning);
    else if (tag === delimited(11)) this.#event(end, meaning);
    else {
      const steady = tag === KIND_TAG || tag === delimited(5) || tag === delimited(15);
      if (steady) this.#hash.bytes(wire.view, start, end);
      this.#mean(
        meaning,
        tag === delimited(13) ? LINK : tag === delimited(3) ? TRACE_STATE : OTHER,
        content,
        end,
        steady,
      );
    }
    this.#meanings[meaning * MEANING + BATCH] = batch;
  }

  #event(end: number, meaning: number): void {
    const { view, position } = this.#wire;
    this.#hash.word(delimited(11));
    this.#each(position, end, 2, (nameStart, nameEnd) => this.#hash.bytes(view, nameStart, nameEnd));
    this.#each(position, end, 3, (_, attributeEnd) => this.#attribute(attributeEnd, meaning));
    this.#mean(meaning, OTHER, 0, 0, true);
  }

  #mean(meaning: number, key: number, start: number, end: number, hashed: boolean): void {
    const meanings = this.#meanings;
    const base = meaning * MEANING;
    meanings[base + A] = hashed ? this.#hash.a : 0;
    meanings[base + B] = hashed ? this.#hash.b : 0;
    meanings[base + KEY] = key;
    meanings[base + START] = start;
    meanings[base + END] = end;
  }

  /** Reads from the wire's position, and adds to the running hash. */
  #attribute(end: number, meaning: number): void {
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
        this.#mean(meaning, index, start, valueEnd, true);
        return;
      } else wire.skip(tag, end);
    }
    this.#mean(meaning, OTHER, 0, 0, false);
  }
}
