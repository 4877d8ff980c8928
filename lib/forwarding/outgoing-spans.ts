// Turns stored spans back into OTLP requests.
import protobuf from "protobufjs";
import { groupBy } from "../collections";
import { Unpacker } from "../spans/unpacker";
import { delimited } from "../spans/wire";
import { unpackBlock } from "../store/journal/blocks";
import type { Block } from "../store/journal/journal";
import { withThreshold } from "./threshold";

const { Reader, Writer } = protobuf;

/** A gRPC server refuses more than 4 MiB by default, and some vendors refuse more than 1 MB. */
const REQUEST_BYTES = 900_000;
const [RESOURCE_SPANS, SCOPE_SPANS, SPANS, TRACE_STATE] = [delimited(1), delimited(2), delimited(2), delimited(3)];

/** A span as protobuf. Spans with the same resource or scope share one Buffer for it. */
export interface OutgoingSpan {
  resource: Buffer;
  scope: Buffer;
  span: Buffer;
}

const encodeField = (tag: number, parts: Uint8Array[]): Uint8Array =>
  Writer.create().uint32(tag).bytes(Buffer.concat(parts)).finish();

function encodeScope(spans: OutgoingSpan[]): Uint8Array {
  const writer = Writer.create();
  for (const { span } of spans) writer.uint32(SPANS).bytes(span);
  return encodeField(SCOPE_SPANS, [(spans[0] as OutgoingSpan).scope, writer.finish()]);
}

export const encodeRequest = (spans: OutgoingSpan[]): Buffer =>
  Buffer.concat(
    Array.from(
      groupBy(spans, ({ resource }) => resource),
      ([resource, own]) =>
        encodeField(RESOURCE_SPANS, [
          resource,
          ...Array.from(groupBy(own, ({ scope }) => scope).values(), encodeScope),
        ]),
    ),
  );

const unpacker = new Unpacker();

/** Visits each span of the blocks. A damaged block is logged and passed over, so that it cannot hold up later blocks. */
export function walkBlocks(blocks: Block[], visit: (spans: Unpacker, block: Block) => void): void {
  for (const block of blocks) {
    try {
      unpacker.walk(unpackBlock(block), () => visit(unpacker, block));
    } catch (error) {
      console.error(`goodput: block ${block.position} of the journal is damaged, and is not forwarded:`, error);
    }
  }
}

/** Returns the index of the trace state among the fields of the unpacker's current span, or -1. */
function findTraceState({ fields, count, bytes, bounds }: Unpacker): number {
  for (let at = 0; at < count; at++) if (bytes[bounds[fields[at] as number] as number] === TRACE_STATE) return at;
  return -1;
}

export function readTraceState(spans: Unpacker): string {
  const at = findTraceState(spans);
  return at < 0
    ? ""
    : Buffer.from(Reader.create(spans.field(spans.fields[at] as number).subarray(1)).bytes()).toString();
}

/** Encodes the unpacker's current span. If `share` is given, the trace state says that this share of such spans is sent. */
function encodeSpan(spans: Unpacker, share: number | undefined): Buffer {
  const state = share === undefined ? undefined : withThreshold(readTraceState(spans), share);
  const replaced = state ? findTraceState(spans) : -1;
  if (replaced >= 0) spans.fields.copyWithin(replaced, replaced + 1, spans.count--);
  const bytes = Buffer.allocUnsafe(spans.size);
  const plain = bytes.subarray(0, spans.encode(bytes));
  return state ? Buffer.concat([plain, encodeField(TRACE_STATE, [Buffer.from(state)])]) : plain;
}

/** Collects spans, and divides them into requests. */
export class OutgoingSpans {
  readonly requests: OutgoingSpan[][] = [];
  readonly #origins = new Map<string, Buffer>();
  readonly #inRequest = new Set<Buffer>();
  #last = { batch: 0, origins: new Map<number, Buffer>() };
  #bytes = Infinity;

  /** Adds the span that `walkBlocks` is visiting. */
  add(spans: Unpacker, share?: number): void {
    const span = encodeSpan(spans, share);
    const [resource, scope] = [this.#readOrigin(spans, spans.resource), this.#readOrigin(spans, spans.scope)];
    if (this.#bytes + span.length > REQUEST_BYTES) {
      this.requests.push([]);
      this.#inRequest.clear();
      this.#bytes = 0;
    }
    for (const origin of [resource, scope]) if (!this.#inRequest.has(origin)) this.#bytes += origin.length;
    this.#inRequest.add(resource).add(scope);
    this.#bytes += span.length;
    this.requests.at(-1)?.push({ resource, scope, span });
  }

  #readOrigin(spans: Unpacker, field: number): Buffer {
    if (this.#last.batch !== spans.batch) this.#last = { batch: spans.batch, origins: new Map() };
    let origin = this.#last.origins.get(field);
    if (origin) return origin;
    const text = spans.field(field).toString("latin1");
    origin = this.#origins.get(text) ?? Buffer.from(text, "latin1");
    this.#origins.set(text, origin);
    this.#last.origins.set(field, origin);
    return origin;
  }
}
