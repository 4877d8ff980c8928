import { ByteReader } from "./bytes";
import { NEW, NO_PARENT, Origin, type Packed } from "./packed";
import { int64Of, messages } from "./protobuf";
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from "./repair";
import { type Span, spanOf } from "./span";

/** A span id as four 16-bit characters, which is far cheaper to make than hex and sorts the same way. */
export const packedIdOf = (hex: string): string => Buffer.from(hex, "hex").swap16().toString("utf16le");
export const unpackedId = (id: string): string => Buffer.from(id, "utf16le").swap16().toString("hex");

/** Gives the ids of one batch in the order in which its spans first use them. */
class Ids {
  readonly #used: string[] = [];

  constructor(
    private readonly all: string,
    private readonly width: number,
  ) {}

  at(distance: number): string {
    const used = this.#used;
    if (distance !== NEW) return used[used.length - distance] as string;
    const id = this.all.slice(used.length * this.width, (used.length + 1) * this.width);
    used.push(id);
    return id;
  }
}

/** Walks stored spans without building them. While `visit` runs, it describes one span. */
export class Unpacker {
  traceId = "";
  /** Packed, as is `parentId`, which is empty for a root. */
  spanId = "";
  parentId = "";
  /** Epoch microseconds. */
  start = 0;
  end = 0;
  /** Counts the batches walked. A field's number means something only within one. */
  batch = 0;
  /** The numbers of its origins, and of its `count` fields. */
  resource = 0;
  scope = 0;
  readonly fields: number[] = [];
  count = 0;
  /** Field `n` runs from `bounds[n]` to `bounds[n + 1]` in `bytes`. */
  bytes: Buffer = Buffer.alloc(0);
  bounds: number[] = [];
  #nanos = 0;

  walk({ dense, sparse }: Packed, visit: () => void): void {
    const numbers = new ByteReader(dense);
    for (const references = new ByteReader(sparse); !references.done; ) this.#walkBatch(references, numbers, visit);
  }

  /** The whole span, at many times the cost of walking past it. */
  decode(): Span {
    const bytesOf = (field: number): Buffer => this.bytes.subarray(this.bounds[field], this.bounds[field + 1]);
    const nanosOf = (micros: number, nanos: number) => int64Of(BigInt(micros) * 1000n + BigInt(nanos));
    const span = Object.assign(messages.span.decode(Buffer.concat(this.fields.slice(0, this.count).map(bytesOf))), {
      traceId: Buffer.from(this.traceId, "hex"),
      spanId: Buffer.from(unpackedId(this.spanId), "hex"),
      parentSpanId: Buffer.from(unpackedId(this.parentId), "hex"),
      startTimeUnixNano: nanosOf(this.start, Math.floor(this.#nanos / 1000)),
      endTimeUnixNano: nanosOf(this.end, this.#nanos % 1000),
    });
    const { resource } = messages.resourceSpans.decode(bytesOf(this.resource));
    return spanOf(span, resource, messages.scopeSpans.decode(bytesOf(this.scope)).scope);
  }

  #walkBatch(references: ByteReader, dense: ByteReader, visit: () => void): void {
    const spans = references.number();
    const traceIds = new Ids(dense.take(references.number() * TRACE_ID_BYTES).toString("hex"), 2 * TRACE_ID_BYTES);
    const swapped = Buffer.from(dense.take(references.number() * SPAN_ID_BYTES)).swap16();
    const spanIds = new Ids(swapped.toString("utf16le"), SPAN_ID_BYTES / 2);
    this.bytes = references.take(references.number());
    this.bounds = [0];
    this.batch++;
    this.start = 0;
    for (let left = spans; left > 0; left--) {
      if (references.done || dense.done) throw new Error("a batch of spans is cut short");
      const head = references.number();
      if (head & Origin.resource) this.resource = this.#field(references);
      if (head & Origin.scope) this.scope = this.#field(references);
      this.count = head >>> 2;
      for (let at = 0; at < this.count; at++) this.fields[at] = this.#field(references);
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

  #field(references: ByteReader): number {
    const reference = references.number();
    if (reference !== NEW) return reference - 1;
    const { bounds } = this;
    return bounds.push((bounds[bounds.length - 1] as number) + references.number()) - 2;
  }
}
