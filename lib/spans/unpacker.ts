import { ByteReader } from "./bytes";
import {
  END_TAG,
  NEW,
  NO_PARENT,
  Origin,
  PARENT_ID_TAG,
  type Packed,
  SPAN_ID_TAG,
  START_TAG,
  TRACE_ID_TAG,
} from "./packed";
import { messages } from "./protobuf";
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from "./repair";
import { type Span, toSpan } from "./span";

/**
 * Turns a hex span id into four 16-bit characters. That form is far cheaper to build than hex, and sorts the same way.
 */
export const packId = (hex: string): string => Buffer.from(hex, "hex").swap16().toString("utf16le");
export const unpackId = (id: string): string => Buffer.from(id, "utf16le").swap16().toString("hex");

/** The protobuf size of three ids and two times, with their tags. */
const DENSE_BYTES = 56;

function writeId(into: Buffer, at: number, tag: number, id: string): number {
  let end = into.writeUInt16BE(256 * tag + 2 * id.length, at);
  for (let unit = 0; unit < id.length; unit++) end = into.writeUInt16BE(id.charCodeAt(unit), end);
  return end;
}

/** Writes the time in two halves, because a double cannot hold epoch nanoseconds exactly. */
function writeTime(into: Buffer, at: number, tag: number, micros: number, nanos: number): number {
  const high = Math.floor(micros / 2 ** 32);
  const low = (micros - high * 2 ** 32) * 1000 + nanos;
  const carry = Math.floor(low / 2 ** 32);
  return into.writeUInt32LE(high * 1000 + carry, into.writeUInt32LE(low - carry * 2 ** 32, into.writeUInt8(tag, at)));
}

/** Looks up the ids of one batch by distance. NEW stands for the next id that no span has used yet. */
class BatchIds {
  readonly #ids: string[];
  #used = 0;

  constructor(
    private readonly all: string,
    private readonly width: number,
  ) {
    this.#ids = new Array(all.length / width);
  }

  at(distance: number): string {
    if (distance !== NEW) return this.#ids[this.#used - distance] as string;
    const id = this.all.slice(this.#used * this.width, (this.#used + 1) * this.width);
    this.#ids[this.#used++] = id;
    return id;
  }
}

/**
 * Walks over stored spans without building an object for each. While `visit` runs, the unpacker's properties describe
 * the current span.
 */
export class Unpacker {
  traceId = "";
  /** `spanId` and `parentId` are in the form that `packId` returns. `parentId` is empty for a root span. */
  spanId = "";
  parentId = "";
  /** Epoch microseconds. */
  start = 0;
  end = 0;
  /** Counts the batches walked so far. A field number is valid only within one batch. */
  batch = 0;
  /**
   * The field numbers of the span's resource and scope. The first `count` items of `fields` are the span's own fields.
   */
  resource = 0;
  scope = 0;
  readonly fields: number[] = [];
  count = 0;
  /** Field `n` runs from `bounds[n]` to `bounds[n + 1]` in `bytes`. */
  bytes: Buffer = Buffer.alloc(0);
  readonly bounds = [0];
  /** How many of the batch's fields have been used so far. */
  fieldCount = 0;
  #nanos = 0;

  walk({ dense, sparse }: Packed, visit: () => void): void {
    const numbers = new ByteReader(dense);
    for (const references = new ByteReader(sparse); !references.done; ) this.#walkBatch(references, numbers, visit);
  }

  field(number: number): Buffer {
    return this.bytes.subarray(this.bounds[number], this.bounds[number + 1]);
  }

  /** An upper bound on the span's size as protobuf. */
  get size(): number {
    let size = DENSE_BYTES;
    for (let at = 0; at < this.count; at++)
      size +=
        (this.bounds[(this.fields[at] as number) + 1] as number) - (this.bounds[this.fields[at] as number] as number);
    return size;
  }

  /** Writes the span as protobuf, and returns its length. */
  encode(into: Buffer): number {
    const { bytes, bounds } = this;
    let end = into.writeUInt16BE(256 * TRACE_ID_TAG + TRACE_ID_BYTES, 0);
    end += into.write(this.traceId, end, "hex");
    end = writeId(into, writeId(into, end, SPAN_ID_TAG, this.spanId), PARENT_ID_TAG, this.parentId);
    end = writeTime(into, end, START_TAG, this.start, Math.floor(this.#nanos / 1000));
    end = writeTime(into, end, END_TAG, this.end, this.#nanos % 1000);
    for (let at = 0; at < this.count; at++) {
      const field = this.fields[at] as number;
      for (let from = bounds[field] as number, to = bounds[field + 1] as number; from < to; from++)
        into[end++] = bytes[from] as number;
    }
    return end;
  }

  /** Decodes the whole span, which costs many times more than walking past it. */
  decode(): Span {
    const bytes = Buffer.allocUnsafe(this.size);
    const span = messages.span.decode(bytes.subarray(0, this.encode(bytes)));
    const { resource } = messages.resourceSpans.decode(this.field(this.resource));
    return toSpan(span, resource, messages.scopeSpans.decode(this.field(this.scope)).scope);
  }

  #walkBatch(references: ByteReader, dense: ByteReader, visit: () => void): void {
    const spans = references.number();
    const traceIds = new BatchIds(dense.take(references.number() * TRACE_ID_BYTES).toString("hex"), 2 * TRACE_ID_BYTES);
    const swapped = Buffer.from(dense.take(references.number() * SPAN_ID_BYTES)).swap16();
    const spanIds = new BatchIds(swapped.toString("utf16le"), SPAN_ID_BYTES / 2);
    this.bytes = references.take(references.number());
    this.fieldCount = 0;
    this.batch++;
    this.start = 0;
    for (let left = spans; left > 0; left--) {
      if (references.done || dense.done) throw new Error("a batch of spans is cut short");
      const head = references.number();
      if (head & Origin.resource) this.resource = this.#readFieldReference(references);
      if (head & Origin.scope) this.scope = this.#readFieldReference(references);
      this.count = head >>> 2;
      this.#readFields(references);
      this.traceId = traceIds.at(references.number());
      this.spanId = spanIds.at(references.number());
      const parent = references.number();
      this.parentId = parent === NO_PARENT ? "" : spanIds.at(parent - 1);
      this.start += dense.signed();
      this.end = this.start + dense.number();
      this.#nanos = dense.number();
      visit();
    }
  }

  /** Most references are to known fields and take one or two bytes. Those references are read here without a call. */
  #readFields(references: ByteReader): void {
    const { fields, count } = this;
    const { bytes } = references;
    let { position } = references;
    for (let at = 0; at < count; at++) {
      const first = bytes[position] as number;
      const second = bytes[position + 1] as number;
      const long = first >> 7;
      if (first !== NEW && (long & (second >> 7)) === 0) {
        fields[at] = ((first & 0x7f) | ((second << 7) & -long)) - 1;
        position += 1 + long;
      } else {
        references.position = position;
        fields[at] = this.#readFieldReference(references);
        ({ position } = references);
      }
    }
    references.position = position;
  }

  #readFieldReference(references: ByteReader): number {
    const reference = references.number();
    if (reference !== NEW) return reference - 1;
    this.bounds[this.fieldCount + 1] = (this.bounds[this.fieldCount] as number) + references.number();
    return this.fieldCount++;
  }
}
