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
const INVALID = -2;

/** Indexed by a field's first byte. The value is 1 if the field is length-delimited and is stored unchanged. */
const KEPT_WHOLE = Uint8Array.from({ length: 256 }, (_, tag) =>
  Number(
    tag >= 8 && tag < 0x80 && (tag & 7) === DELIMITED && ![TRACE_ID_TAG, SPAN_ID_TAG, PARENT_ID_TAG].includes(tag),
  ),
);

/** Reads past an id. Returns the id's position, or MISSING, or INVALID if it has the wrong size or is all zeros. */
function locateId(wire: Wire, limit: number, size: number): number {
  const end = wire.fieldEnd(limit);
  const start = wire.position;
  wire.position = end;
  if (end - start !== size) return end === start ? MISSING : INVALID;
  for (let at = start; at < end; at += 4) if (wire.view.getInt32(at) !== 0) return start;
  return INVALID;
}

/** Returns how many ids back this id was added. If the id is not known, adds it and returns NEW, which is 0. */
const internId = (ids: ByteDictionary, view: DataView, at: number, size: number): number =>
  ids.count - ids.intern(view, at, size);

/** Writes the format that packed.ts describes. */
export class Packer {
  readonly #fields = new ByteDictionary();
  readonly #traceIds = new ByteDictionary();
  readonly #spanIds = new ByteDictionary();
  readonly #references = new ByteWriter();
  readonly #times = new ByteWriter();
  /** The numbers that the current span will add to the sparse part, and how many of them there are. */
  readonly #entry = [0];
  #entryLength = 0;
  /** Indexed by field number. True if the field is known to need no masking or repair in any span. */
  readonly #clean: boolean[] = [];
  #origins: [resource: Buffer, scope: Buffer] = [Buffer.alloc(0), Buffer.alloc(0)];
  /** The Origin bits of the origins that the next span must refer to. */
  #pendingOrigins = 0;
  #lastStart = 0;
  #totals = { spans: 0, size: 0, from: Infinity, to: 0 };
  /** The earliest start and the latest end of the spans of the current resource. */
  resourceTimes = { from: Infinity, to: 0 };
  readonly #batches: Batch[] = [];

  /** A packer without an inspector accepts only spans that are added as already masked. */
  constructor(private readonly inspector?: Inspector) {}

  /** Sets the resource or the scope of the spans that follow. */
  origin(which: keyof typeof Origin, bytes: Buffer): void {
    this.#origins[which === "resource" ? 0 : 1] = bytes;
    if (which === "resource") this.resourceTimes = { from: Infinity, to: 0 };
    this.#pendingOrigins |= which === "resource" ? Origin.resource | Origin.scope : Origin.scope;
  }

  /**
   * Adds the span from the wire's position to `end`. Returns false, and adds nothing, if the span needs repair or
   * masking.
   */
  add(wire: Wire, end: number, masked = false): boolean {
    const size = end - wire.position;
    if (this.#totals.spans === 0) this.#pendingOrigins = Origin.resource | Origin.scope;
    const fieldsBefore = this.#fields.count;
    this.#entryLength = 1;
    if (this.#pendingOrigins) this.#referToOrigins();
    let count = 0;
    let traceId = MISSING;
    let spanId = MISSING;
    let parentId = MISSING;
    let start = 0;
    let finish = 0;
    let startNanos = 0;
    let finishNanos = 0;
    let isClean = true;
    const { bytes, view } = wire;
    for (let at = wire.position; isClean && at < end; ) {
      // Fast path: nearly every field has a one-byte tag and a one-byte length.
      let next = at + 2 + (bytes[at + 1] as number);
      if (!(KEPT_WHOLE[bytes[at] as number] && next - at < 0x82 && next <= end)) {
        wire.position = at;
        const tag = wire.varint();
        let whole = false;
        if (tag === TRACE_ID_TAG) traceId = locateId(wire, end, TRACE_ID_BYTES);
        else if (tag === SPAN_ID_TAG) spanId = locateId(wire, end, SPAN_ID_BYTES);
        else if (tag === PARENT_ID_TAG) parentId = locateId(wire, end, SPAN_ID_BYTES);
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
      const field = this.#referToField(view, at, next - at);
      count++;
      isClean = this.#clean[field] || masked || this.#inspect(wire, at, next, field);
      at = next;
    }
    const hasValidTimes = start > 0 && start <= finish && finish <= LATEST_MICROS;
    if (!(isClean && hasValidTimes && traceId >= 0 && spanId >= 0 && parentId !== INVALID)) {
      this.#fields.count = fieldsBefore;
      return false;
    }

    const entry = this.#entry;
    let entryLength = this.#entryLength;
    entry[0] = count * 4 + this.#pendingOrigins;
    entry[entryLength++] = internId(this.#traceIds, view, traceId, TRACE_ID_BYTES);
    entry[entryLength++] = internId(this.#spanIds, view, spanId, SPAN_ID_BYTES);
    entry[entryLength++] =
      parentId === MISSING ? NO_PARENT : 1 + internId(this.#spanIds, view, parentId, SPAN_ID_BYTES);
    this.#references.smallNumbers(entry, entryLength);
    this.#pendingOrigins = 0;
    this.#times.signed(start - this.#lastStart);
    this.#times.number(finish - start);
    this.#times.number(startNanos * 1000 + finishNanos);
    this.#lastStart = start;
    this.#addToTotals(size, start, finish);
    return true;
  }

  /** Returns all the batches that were packed since the last call. */
  finish(): Batch[] {
    this.#endBatch();
    return this.#batches.splice(0);
  }

  #referToOrigins(): void {
    for (const bytes of this.#origins.slice(this.#pendingOrigins & Origin.resource ? 0 : 1))
      this.#referToField(new Wire(bytes).view, 0, bytes.length);
  }

  #referToField(view: DataView, start: number, length: number): number {
    const next = this.#fields.count;
    const field = this.#fields.intern(view, start, length);
    if (field === next) {
      this.#clean[field] = false;
      this.#entry[this.#entryLength++] = NEW;
    }
    this.#entry[this.#entryLength++] = field === next ? length : field + 1;
    return field;
  }

  #inspect(wire: Wire, start: number, end: number, field: number): boolean {
    wire.position = start;
    this.#clean[field] = this.inspector?.inspect(wire, end, SPAN) === "clean";
    return this.#clean[field];
  }

  #addToTotals(size: number, start: number, end: number): void {
    const { resourceTimes } = this;
    resourceTimes.from = Math.min(resourceTimes.from, start);
    resourceTimes.to = Math.max(resourceTimes.to, end);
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
