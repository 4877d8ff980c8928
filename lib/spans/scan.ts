import { Hash } from "./hash";
import { KeyTable } from "./key-table";
import { messages } from "./protobuf";
import { type Scalar, toPlainValue, toScalar } from "./span";
import type { Unpacker } from "./unpacker";
import { DELIMITED, delimited, Wire } from "./wire";

/** An attribute that the scanner watches for. */
export interface WatchedKey {
  key: string;
  /**
   * True if the attribute has few distinct values, so its value goes into the signature. Otherwise only its presence
   * does.
   */
  steady: boolean;
  /** If the key is not steady, the lines of its value that begin with this text still go into the signature. */
  steadyLines?: Buffer;
}

// A stored field is parsed once in each batch, when a span first uses it. The result is a summary of six numbers.
// These constants are the offsets within a summary.
/** The two halves of the hash that the field adds to a signature. Both are 0 if it adds nothing. */
const [HASH_A, HASH_B] = [0, 1];
/**
 * The index of the watched key, if the field is a watched attribute with a value. Otherwise one of the negative kinds
 * below.
 */
const KEY = 2;
/** Where the value starts and ends in the batch's bytes. */
const [START, END] = [3, 4];
/** The batch in which the summary was made. A summary from an earlier batch is stale. */
const BATCH = 5;
const SUMMARY_SIZE = 6;

const [OTHER, LINK, TRACE_STATE, LOCAL_PARENT] = [-1, -2, -3, -4];
const STRING_TAG = delimited(1);
const INTEGER_TAG = 3 * 8;
const DOUBLE_TAG = 4 * 8 + 1;
const KIND_TAG = 6 * 8;
const FLAGS_TAG = 16 * 8 + 5;
/** In the second byte of a span's flags, one bit says that the SDK knows where the parent is, and one that it is remote. */
const [KNOWS_PARENT, REMOTE_PARENT] = [1, 2];
const [SLASH, COLON, NEWLINE] = [0x2f, 0x3a, 0x0a];

/**
 * Reads the watched attributes of the unpacker's current span, and computes the span's signature.
 *
 * Two spans with the same signature differ only in their ids, times, links, and the values of keys that are not steady
 * or not watched. So anything that is derived from the rest of a span can be computed once for each signature.
 */
export class Scanner {
  hasLinks = false;
  hasLocalParent = false;
  traceState = "";
  readonly signature = new Hash();

  readonly #indexes: KeyTable<number>;
  readonly #hash = new Hash();
  /**
   * Holds the index of a summary for each slot. Slot `k` is for the span's value of key `k`, and slot `k + keys.length`
   * is for the resource's value.
   */
  readonly #slots: Int32Array;
  /**
   * For each slot, the serial number of the span or resource that last filled it. This saves clearing the slots for
   * each span.
   */
  readonly #seenIn: Float64Array;
  #spanSerial = 0;
  #resourceSerial = 0;
  #wire = new Wire(Buffer.alloc(0));
  /**
   * One summary for each watched key of the resource, then one as scratch space, then one for each field of the batch.
   */
  #summaries = new Int32Array(SUMMARY_SIZE * 4096);
  /** Decoded values, indexed by summary. A value is decoded when it is first needed. */
  #values: (Scalar | undefined)[] = [];
  #current = { batch: 0, resource: 0, scope: 0 };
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
    if (SUMMARY_SIZE * (first + fieldCount) > this.#summaries.length) this.#grow(2 * (first + fieldCount));
    if (batch !== this.#current.batch || resource !== this.#current.resource || scope !== this.#current.scope)
      this.#enterOrigin();
    const summaries = this.#summaries;
    let { a, b } = this.#origin;
    const serial = ++this.#spanSerial;
    this.hasLinks = this.hasLocalParent = false;
    this.traceState = "";
    for (let at = 0; at < count; at++) {
      const summary = first + (fields[at] as number);
      const base = summary * SUMMARY_SIZE;
      if (summaries[base + BATCH] !== (batch | 0)) this.#summariseField(fields[at] as number, summary);
      if ((summaries[base + HASH_A] as number) | (summaries[base + HASH_B] as number)) {
        a = (Math.imul(a ^ (a >>> 15), 0x9e3779b1) + (summaries[base + HASH_A] as number)) | 0;
        b = (Math.imul(b ^ (b >>> 13), 0x85ebca77) + (summaries[base + HASH_B] as number)) | 0;
      }
      const key = summaries[base + KEY] as number;
      if (key >= 0) {
        this.#slots[key] = summary;
        this.#seenIn[key] = serial;
      } else if (key === LINK) this.hasLinks = true;
      else if (key === LOCAL_PARENT) this.hasLocalParent = true;
      else if (key === TRACE_STATE)
        this.traceState = this.#wire.bytes.toString("latin1", summaries[base + START], summaries[base + END]);
    }
    this.signature.reset(a, b);
  }

  /**
   * Returns the slot of a watched key, or undefined if this span lacks the key. The slot is the same for every span
   * with this signature.
   */
  findSlot(key: string, place: "span" | "resource"): number | undefined {
    const index = this.keys.findIndex((watched) => watched.key === key);
    const slot = place === "span" ? index : index + this.keys.length;
    const serial = place === "span" ? this.#spanSerial : this.#resourceSerial;
    return index >= 0 && this.#seenIn[slot] === serial ? slot : undefined;
  }

  value(slot: number): Scalar | undefined {
    const summary = this.#slots[slot] as number;
    this.#values[summary] ??= this.#decodeValue(this.#readSummary(summary, START), this.#readSummary(summary, END));
    return this.#values[summary];
  }

  hashValue(slot: number, into: Hash): void {
    const summary = this.#slots[slot] as number;
    into.bytes(this.#wire.view, this.#readSummary(summary, START), this.#readSummary(summary, END));
  }

  /** Hashes a URL from the slash that follows its host. Any other text is hashed whole. */
  hashUrlPath(slot: number, into: Hash): void {
    const summary = this.#slots[slot] as number;
    const wire = this.#wire;
    const { bytes } = wire;
    const end = this.#readSummary(summary, END);
    wire.position = this.#readSummary(summary, START);
    // The value's tag and length are skipped, because the length includes the host.
    if (bytes[wire.position++] === STRING_TAG) wire.varint();
    let from = wire.position;
    let at = from;
    while (at < end && bytes[at] !== SLASH) at++;
    if (at > from && at < end && bytes[at - 1] === COLON)
      for (from = Math.min(end, at + 2); from < end && bytes[from] !== SLASH; ) from++;
    into.bytes(wire.view, from, end);
  }

  #readSummary(summary: number, offset: number): number {
    return this.#summaries[summary * SUMMARY_SIZE + offset] as number;
  }

  #decodeValue(start: number, end: number): Scalar | undefined {
    const wire = this.#wire;
    wire.position = start + 1;
    const tag = wire.bytes[start];
    if (tag === STRING_TAG && wire.fieldEnd(end) === end) return wire.bytes.toString(undefined, wire.position, end);
    if (tag === DOUBLE_TAG && end - start === 9) return wire.view.getFloat64(start + 1, true);
    if (tag === INTEGER_TAG && end - start <= 8) return wire.varint();
    return toScalar(toPlainValue(messages.value.decode(wire.bytes.subarray(start, end))));
  }

  #grow(count: number): void {
    const summaries = new Int32Array(SUMMARY_SIZE * count);
    summaries.set(this.#summaries);
    this.#summaries = summaries;
  }

  #enterOrigin(): void {
    const { batch, resource, scope, bytes, bounds } = this.spans;
    const scratch = this.keys.length;
    if (batch !== this.#current.batch) {
      this.#wire = new Wire(bytes);
      this.#values = new Array(2048);
    }
    this.#current = { batch, resource, scope };
    const origin = this.#origin.reset();
    const serial = ++this.#resourceSerial;
    this.#forEachField(bounds[resource] as number, bounds[resource + 1] as number, 1, (start, end) =>
      this.#forEachField(start, end, 1, (_, attributeEnd) => {
        this.#hash.reset();
        this.#summariseAttribute(attributeEnd, scratch);
        const key = this.#readSummary(scratch, KEY);
        if (key < 0) return;
        origin.word(this.#hash.a).word(this.#hash.b);
        this.#setSummary(key, key, this.#readSummary(scratch, START), this.#readSummary(scratch, END), false);
        this.#values[key] = undefined;
        this.#slots[key + scratch] = key;
        this.#seenIn[key + scratch] = serial;
      }),
    );
    origin.bytes(this.#wire.view, bounds[scope] as number, bounds[scope + 1] as number);
  }

  #forEachField(start: number, end: number, field: number, visit: (start: number, end: number) => void): void {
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

  #summariseField(field: number, summary: number): void {
    const { bounds, batch } = this.spans;
    const start = bounds[field] as number;
    const end = bounds[field + 1] as number;
    const wire = this.#wire;
    wire.position = start;
    const tag = wire.varint();
    this.#hash.reset();
    if ((tag & 7) === DELIMITED) wire.fieldEnd(end);
    const content = wire.position;
    // These are the field numbers of a Span: 3 trace state, 5 name, 9 attribute, 11 event, 13 link and 15 status.
    if (tag === delimited(9)) this.#summariseAttribute(end, summary);
    else if (tag === delimited(11)) this.#summariseEvent(end, summary);
    else if (tag === FLAGS_TAG) {
      const isLocal = ((wire.bytes[content + 1] as number) & (KNOWS_PARENT | REMOTE_PARENT)) === KNOWS_PARENT;
      this.#hash.word(FLAGS_TAG);
      this.#setSummary(summary, isLocal ? LOCAL_PARENT : OTHER, content, end, isLocal);
    } else {
      const steady = tag === KIND_TAG || tag === delimited(5) || tag === delimited(15);
      if (steady) this.#hash.bytes(wire.view, start, end);
      this.#setSummary(
        summary,
        tag === delimited(13) ? LINK : tag === delimited(3) ? TRACE_STATE : OTHER,
        content,
        end,
        steady,
      );
    }
    this.#summaries[summary * SUMMARY_SIZE + BATCH] = batch;
  }

  #summariseEvent(end: number, summary: number): void {
    const { view, position } = this.#wire;
    this.#hash.word(delimited(11));
    this.#forEachField(position, end, 2, (nameStart, nameEnd) => this.#hash.bytes(view, nameStart, nameEnd));
    this.#forEachField(position, end, 3, (_, attributeEnd) => this.#summariseAttribute(attributeEnd, summary));
    this.#setSummary(summary, OTHER, 0, 0, true);
  }

  #setSummary(summary: number, key: number, start: number, end: number, hashed: boolean): void {
    const summaries = this.#summaries;
    const base = summary * SUMMARY_SIZE;
    summaries[base + HASH_A] = hashed ? this.#hash.a : 0;
    summaries[base + HASH_B] = hashed ? this.#hash.b : 0;
    summaries[base + KEY] = key;
    summaries[base + START] = start;
    summaries[base + END] = end;
  }

  #hashLines(start: number, end: number, prefix: Buffer): void {
    const text = this.#wire.bytes.subarray(start, end);
    for (let from = text.indexOf(prefix); from >= 0; ) {
      const lineEnd = text.indexOf(NEWLINE, from + prefix.length);
      this.#hash.bytes(this.#wire.view, start + from, lineEnd < 0 ? end : start + lineEnd);
      from = lineEnd < 0 ? -1 : text.indexOf(prefix, lineEnd);
    }
  }

  /** Summarises the attribute at the wire's position, and adds the attribute to the running hash. */
  #summariseAttribute(end: number, summary: number): void {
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
        const { steady, steadyLines } = this.keys[index] as WatchedKey;
        if (steady) this.#hash.bytes(wire.view, start, valueEnd);
        else if (steadyLines) this.#hashLines(start, valueEnd, steadyLines);
        this.#setSummary(summary, index, start, valueEnd, true);
        return;
      } else wire.skip(tag, end);
    }
    this.#setSummary(summary, OTHER, 0, 0, false);
  }
}
