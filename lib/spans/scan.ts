import { Hash } from "./hash";
import { KeyTable } from "./key-table";
import { messages } from "./protobuf";
import { plainValueOf, type Scalar, type Span, scalarOf, spanOf } from "./span";
import { delimited, Wire } from "./wire";

/** An attribute that the scanner watches for. */
export interface WatchedKey {
  key: string;
  /** Its values repeat, so they go into the signature. For any other key, only its presence does. */
  steady: boolean;
}

const UNWATCHED = -1;
const STRING_TAG = delimited(1);
const INTEGER_TAG = 3 * 8;
const DOUBLE_TAG = 4 * 8 + 1;

type Place = "span" | "resource" | "event";

/** A span id as four 16-bit characters, which is far cheaper to make than hex and sorts the same way. */
const packedId = (view: DataView, at: number): string =>
  String.fromCharCode(view.getUint16(at), view.getUint16(at + 2), view.getUint16(at + 4), view.getUint16(at + 6));

export const packedIdOf = (hex: string): string => Buffer.from(hex, "hex").swap16().toString("utf16le");
export const unpackedId = (id: string): string => Buffer.from(id, "utf16le").swap16().toString("hex");

/**
 * Walks the spans of a stored batch without building them. While `visit` runs, the scanner describes one span.
 * Spans with equal signatures differ only in their ids, times, links and the values of keys that are not
 * steady or not watched: whatever is worked out from the rest can be worked out once.
 */
export class Scanner {
  traceId = "";
  /** Packed, as is `parentId`, which is empty for a root. */
  spanId = "";
  parentId = "";
  /** Epoch microseconds. */
  start = 0;
  end = 0;
  hasLinks = false;
  traceState = "";
  readonly signature = new Hash();

  readonly #slots: KeyTable<number>;
  readonly #steady: boolean[];
  // A key's slot holds the span's value; that slot plus the number of keys holds the resource's.
  readonly #valueStart: Int32Array;
  readonly #valueEnd: Int32Array;
  readonly #seenIn: Float64Array;
  #spanTurn = 0;
  #resourceTurn = 0;
  #wire = new Wire(Buffer.alloc(0));
  #traceIdAt = -1;
  #spanStart = 0;
  #spanEnd = 0;
  #resource: Buffer | undefined;
  #scope: Buffer | undefined;

  constructor(private readonly keys: readonly WatchedKey[]) {
    const slots = new Map(keys.map(({ key }, slot) => [key, slot]));
    this.#slots = new KeyTable((key) => slots.get(key) ?? UNWATCHED);
    this.#steady = keys.map(({ steady }) => steady);
    this.#valueStart = new Int32Array(2 * keys.length);
    this.#valueEnd = new Int32Array(2 * keys.length);
    this.#seenIn = new Float64Array(2 * keys.length);
  }

  /** `batch` must have come through `Intake`. */
  scan(batch: Buffer, visit: () => void): void {
    const wire = new Wire(batch);
    this.#wire = wire;
    this.#traceIdAt = -1;
    this.#each(0, batch.length, 1, (resourceStart, resourceEnd) => {
      this.signature.reset();
      this.#resourceTurn++;
      this.#resource = undefined;
      this.#each(resourceStart, resourceEnd, 1, (start, end) => {
        this.#resource = batch.subarray(start, end);
        this.#each(start, end, 1, (_, attributeEnd) => this.#attribute(attributeEnd, "resource"));
      });
      const resource = { a: this.signature.a, b: this.signature.b };

      this.#each(resourceStart, resourceEnd, 2, (scopeStart, scopeEnd) => {
        this.signature.reset(resource.a, resource.b);
        this.#scope = undefined;
        this.#each(scopeStart, scopeEnd, 1, (start, end) => {
          this.#scope = batch.subarray(start, end);
          this.signature.bytes(wire.view, start, end);
        });
        const { a, b } = this.signature;

        this.#each(scopeStart, scopeEnd, 2, (_, spanEnd) => {
          this.signature.reset(a, b);
          this.#span(spanEnd);
          visit();
        });
      });
    });
  }

  /** The whole span, at several times the cost of scanning it. */
  decode(): Span {
    return spanOf(
      messages.span.decode(this.#wire.bytes.subarray(this.#spanStart, this.#spanEnd)),
      this.#resource && messages.resource.decode(this.#resource),
      this.#scope && messages.scope.decode(this.#scope),
    );
  }

  /** Where this span keeps a watched key, if it has it. The same slot serves every span with this signature. */
  slotOf(key: string, place: "span" | "resource"): number | undefined {
    const index = this.keys.findIndex((watched) => watched.key === key);
    const slot = place === "span" ? index : index + this.keys.length;
    const turn = place === "span" ? this.#spanTurn : this.#resourceTurn;
    return index >= 0 && this.#seenIn[slot] === turn ? slot : undefined;
  }

  value(slot: number): Scalar | undefined {
    const wire = this.#wire;
    const start = this.#valueStart[slot] as number;
    const end = this.#valueEnd[slot] as number;
    wire.position = start + 1;
    const tag = wire.bytes[start];
    if (tag === STRING_TAG && wire.fieldEnd(end) === end) return wire.bytes.toString("utf8", wire.position, end);
    if (tag === DOUBLE_TAG && end - start === 9) return wire.view.getFloat64(start + 1, true);
    if (tag === INTEGER_TAG && end - start <= 8) return wire.varint();
    return scalarOf(plainValueOf(messages.value.decode(wire.bytes.subarray(start, end))));
  }

  hashValue(slot: number, into: Hash): void {
    into.bytes(this.#wire.view, this.#valueStart[slot] as number, this.#valueEnd[slot] as number);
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

  #span(end: number): void {
    const wire = this.#wire;
    this.#spanStart = wire.position;
    this.#spanEnd = end;
    this.#spanTurn++;
    this.parentId = "";
    this.hasLinks = false;
    this.traceState = "";
    while (wire.position < end) {
      const tag = wire.varint();
      if (tag === 7 * 8 + 1) this.start = wire.micros(end);
      else if (tag === 8 * 8 + 1) this.end = wire.micros(end);
      else if (tag === 6 * 8) this.signature.word(tag).word(wire.varint());
      else if ((tag & 7) !== 2) wire.skip(tag, end);
      else {
        const fieldEnd = wire.fieldEnd(end);
        this.#spanField(tag >>> 3, wire.position, fieldEnd);
        wire.position = fieldEnd;
      }
    }
  }

  #spanField(field: number, start: number, end: number): void {
    const { view } = this.#wire;
    if (field === 9) this.#attribute(end, "span");
    else if (field === 1) this.#readTraceId(start);
    else if (field === 2) this.spanId = packedId(view, start);
    else if (field === 4) this.parentId = end > start ? packedId(view, start) : "";
    else if (field === 5 || field === 15) this.signature.word(field).bytes(view, start, end);
    else if (field === 11) this.#event(start, end);
    else if (field === 13) this.hasLinks = true;
    else if (field === 3 && end > start) this.traceState = this.#wire.bytes.toString("latin1", start, end);
  }

  #event(start: number, end: number): void {
    this.signature.word(11);
    this.#each(start, end, 2, (nameStart, nameEnd) => this.signature.bytes(this.#wire.view, nameStart, nameEnd));
    this.#each(start, end, 3, (_, attributeEnd) => this.#attribute(attributeEnd, "event"));
  }

  #readTraceId(at: number): void {
    const { view, bytes } = this.#wire;
    let same = this.#traceIdAt >= 0;
    for (let offset = 0; same && offset < 16; offset += 4) {
      same = view.getInt32(at + offset) === view.getInt32(this.#traceIdAt + offset);
    }
    if (!same) this.traceId = bytes.toString("hex", at, at + 16);
    this.#traceIdAt = at;
  }

  #attribute(end: number, place: Place): void {
    const wire = this.#wire;
    let index = UNWATCHED;
    while (wire.position < end) {
      const tag = wire.varint();
      if (tag === delimited(1)) {
        const keyEnd = wire.fieldEnd(end);
        index = this.#slots.at(wire, wire.position, keyEnd);
        if (index === UNWATCHED) return;
        wire.position = keyEnd;
      } else if (tag === delimited(2) && index !== UNWATCHED) {
        const valueEnd = wire.fieldEnd(end);
        this.#note(index, wire.position, valueEnd, place);
        return;
      } else wire.skip(tag, end);
    }
  }

  #note(index: number, start: number, end: number, place: Place): void {
    const empty = end === start || (end - start === 2 && this.#wire.bytes[start] === STRING_TAG);
    if (empty) return;
    const slot = place === "resource" ? index + this.keys.length : index;
    this.signature.word(place === "event" ? -1 - slot : slot + 32);
    if (this.#steady[index]) this.signature.bytes(this.#wire.view, start, end);
    if (place === "event") return;
    this.#valueStart[slot] = start;
    this.#valueEnd[slot] = end;
    this.#seenIn[slot] = place === "span" ? this.#spanTurn : this.#resourceTurn;
  }
}
