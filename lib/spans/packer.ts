import { ByteWriter } from "./bytes";
import { ByteDictionary } from "./dictionary";
import { type Inspector, SPAN } from "./inspect";
import {
  BATCH_SIZE,
  BATCH_SPANS,
  type Batch,
  END_TAG,
  NEW,
  NO_PARENT,
  Origin,
  PARENT_ID_TAG,
  SPAN_ID_TAG,
  START_TAG,
  TRACE_ID_TAG,
} from "./packed";
import { LATEST_MICROS, SPAN_ID_BYTES, TRACE_ID_BYTES } from "./repair";
import { DELIMITED, Wire } from "./wire";

const MISSING = -1;
const UNSOUND = -2;

/** By its first byte: whether a field is length-delimited, and is stored as it is. */
const KEPT_WHOLE = Uint8Array.from({ length: 256 }, (_, tag) =>
  Number(
    tag >= 8 && tag < 0x80 && (tag & 7) === DELIMITED && ![TRACE_ID_TAG, SPAN_ID_TAG, PARENT_ID_TAG].includes(tag),
  ),
);

/** Where an id is, or why it cannot be used as it is. */
function idAt(wire: Wire, limit: number, size: number): number {
  const end = wire.fieldEnd(limit);
  const start = wire.position;
  wire.position = end;
  if (end - start !== size) return end === start ? MISSING : UNSOUND;
  for (let at = start; at < end; at += 4) if (wire.view.getInt32(at) !== 0) return start;
  return UNSOUND;
}

/** NEW for an id that it adds. */
const distanceOf = (ids: ByteDictionary, view: DataView, at: number, size: number): number =>
  ids.count - ids.intern(view, at, size);

/** Writes the format that packed.ts describes. */
export class Packer {
  readonly #fields = new ByteDictionary();
  readonly #traceIds = new ByteDictionary();
  readonly #spanIds = new ByteDictionary();
  readonly #references = new ByteWriter();
  readonly #times = new ByteWriter();
  /** What the span that is being added has in the sparse part, and how much of that there is. */
  readonly #own = [0];
  #owned = 0;
  /** By field: whether it is known to be fit to store in any span. */
  readonly #clean: boolean[] = [];
  #origins: [resource: Buffer, scope: Buffer] = [Buffer.alloc(0), Buffer.alloc(0)];
  #unwritten = 0;
  #lastStart = 0;
  #totals = { spans: 0, size: 0, from: Infinity, to: 0 };
  readonly #batches: Batch[] = [];

  /** Without an inspector, it takes only spans that are known to be masked. */
  constructor(private readonly inspector?: Inspector) {}

  /** Sets the resource or the scope of the spans that follow. */
  origin(which: keyof typeof Origin, bytes: Buffer): void {
    this.#origins[which === "resource" ? 0 : 1] = bytes;
    this.#unwritten |= which === "resource" ? Origin.resource | Origin.scope : Origin.scope;
  }

  /** Adds the span from the wire's position to `end`, unless it needs repair or masking: then it gives false. */
  add(wire: Wire, end: number, masked = false): boolean {
    const size = end - wire.position;
    if (this.#totals.spans === 0) this.#unwritten = Origin.resource | Origin.scope;
    const known = this.#fields.count;
    this.#owned = 1;
    if (this.#unwritten) this.#referToOrigins();
    let count = 0;
    let traceId = MISSING;
    let spanId = MISSING;
    let parentId = MISSING;
    let start = 0;
    let finish = 0;
    let startNanos = 0;
    let finishNanos = 0;
    let fit = true;
    const { bytes, view } = wire;
    for (let at = wire.position; fit && at < end; ) {
      // Nearly every field has a tag of one byte, and then a length of one.
      let next = at + 2 + (bytes[at + 1] as number);
      if (!(KEPT_WHOLE[bytes[at] as number] && next - at < 0x82 && next <= end)) {
        wire.position = at;
        const tag = wire.varint();
        let whole = false;
        if (tag === TRACE_ID_TAG) traceId = idAt(wire, end, TRACE_ID_BYTES);
        else if (tag === SPAN_ID_TAG) spanId = idAt(wire, end, SPAN_ID_BYTES);
        else if (tag === PARENT_ID_TAG) parentId = idAt(wire, end, SPAN_ID_BYTES);
        else if (tag === START_TAG) {
          start = wire.micros(end);
          startNanos = wire.nanos;
        } else if (tag === END_TAG) {
          finish = wire.micros(end);
          finishNanos = wire.nanos;
        } else {
          wire.skip(tag, end);
          whole = true;
        }
        next = wire.position;
        if (!whole) {
          at = next;
          continue;
        }
      }
      const field = this.#refer(view, at, next - at);
      count++;
      fit = this.#clean[field] || masked || this.#inspect(wire, at, next, field);
      at = next;
    }
    const timed = start > 0 && start <= finish && finish <= LATEST_MICROS;
    if (!(fit && timed && traceId >= 0 && spanId >= 0 && parentId !== UNSOUND)) {
      this.#fields.count = known;
      return false;
    }

    const own = this.#own;
    let owned = this.#owned;
    own[0] = count * 4 + this.#unwritten;
    own[owned++] = distanceOf(this.#traceIds, view, traceId, TRACE_ID_BYTES);
    own[owned++] = distanceOf(this.#spanIds, view, spanId, SPAN_ID_BYTES);
    own[owned++] = parentId === MISSING ? NO_PARENT : 1 + distanceOf(this.#spanIds, view, parentId, SPAN_ID_BYTES);
    this.#references.smallNumbers(own, owned);
    this.#unwritten = 0;
    this.#times.signed(start - this.#lastStart);
    this.#times.number(finish - start);
    this.#times.number(startNanos * 1000 + finishNanos);
    this.#lastStart = start;
    this.#count(size, start, finish);
    return true;
  }

  /** Gives all that was added since it was last called. */
  finish(): Batch[] {
    this.#endBatch();
    return this.#batches.splice(0);
  }

  #referToOrigins(): void {
    for (const bytes of this.#origins.slice(this.#unwritten & Origin.resource ? 0 : 1))
      this.#refer(new Wire(bytes).view, 0, bytes.length);
  }

  #refer(view: DataView, start: number, length: number): number {
    const next = this.#fields.count;
    const field = this.#fields.intern(view, start, length);
    if (field === next) {
      this.#clean[field] = false;
      this.#own[this.#owned++] = NEW;
    }
    this.#own[this.#owned++] = field === next ? length : field + 1;
    return field;
  }

  #inspect(wire: Wire, start: number, end: number, field: number): boolean {
    wire.position = start;
    this.#clean[field] = this.inspector?.inspect(wire, end, SPAN) === "clean";
    return this.#clean[field];
  }

  #count(size: number, start: number, end: number): void {
    const totals = this.#totals;
    totals.size += size;
    totals.from = Math.min(totals.from, start);
    totals.to = Math.max(totals.to, end);
    if (++totals.spans >= BATCH_SPANS || totals.size >= BATCH_SIZE) this.#endBatch();
  }

  #endBatch(): void {
    const { spans } = this.#totals;
    if (spans > 0) {
      const references = this.#references.take();
      const fields = this.#fields.bytes;
      for (const count of [spans, this.#traceIds.count, this.#spanIds.count, fields.length])
        this.#references.number(count);
      this.#batches.push({
        ...this.#totals,
        dense: Buffer.concat([this.#traceIds.bytes, this.#spanIds.bytes, this.#times.take()]),
        sparse: Buffer.concat([this.#references.take(), fields, references]),
      });
    }
    this.#fields.count = this.#traceIds.count = this.#spanIds.count = this.#lastStart = 0;
    this.#totals = { spans: 0, size: 0, from: Infinity, to: 0 };
  }
}
