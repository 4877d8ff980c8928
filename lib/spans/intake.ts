import protobuf from "protobufjs";
import { BadSpanError, Rejections, UndecodableError } from "./errors";
import { Inspector, MAX_NESTING, RESOURCE, SCOPE, SPAN } from "./inspect";
import type { Masker } from "./mask";
import { type Codec, messages, type OtlpResource } from "./protobuf";
import { repair } from "./repair";
import { DELIMITED, delimited, Wire } from "./wire";

/** An export request that is well formed, masked, and holds only spans that can be counted. */
export interface Batch {
  bytes: Buffer;
  spans: number;
  /** The earliest start and the latest end, in epoch microseconds. */
  from: number;
  to: number;
}

/** New content for a field, `null` to drop it, or `undefined` to leave it. */
type Edit = Buffer | null | undefined;

// Senders from before OTLP 0.15 put scope spans in field 1000, with the same layout.
const LEGACY_SCOPE_SPANS = delimited(1000);
const TOO_DEEP = `an attribute is nested more than ${MAX_NESTING} deep`;

/** Gives the message with its length-delimited fields edited, or undefined if none changed. */
function splice(wire: Wire, end: number, editField: (tag: number, end: number) => Edit): Buffer | undefined {
  const chunks: Uint8Array[] = [];
  let copied = wire.position;
  while (wire.position < end) {
    const fieldStart = wire.position;
    const tag = wire.varint();
    if ((tag & 7) !== DELIMITED || tag < 8 || tag > 0xffffffff) {
      wire.skip(tag, end);
      continue;
    }
    const fieldEnd = wire.fieldEnd(end);
    const edit = editField(tag, fieldEnd);
    wire.position = fieldEnd;
    if (edit === undefined) continue;
    chunks.push(wire.bytes.subarray(copied, fieldStart));
    copied = fieldEnd;
    if (edit === null) continue;
    const header = protobuf.Writer.create().uint32(tag === LEGACY_SCOPE_SPANS ? delimited(2) : tag);
    chunks.push(header.uint32(edit.length).finish(), edit);
  }
  return chunks.length ? Buffer.concat([...chunks, wire.bytes.subarray(copied, end)]) : undefined;
}

/** Turns what a sender sent into what may be stored. A request that needs no change is never copied. */
export class Intake {
  readonly #inspector: Inspector;

  constructor(private readonly masker: Masker) {
    this.#inspector = new Inspector(masker);
  }

  take(request: Buffer, rejections = new Rejections()): Batch {
    const wire = new Wire(request);
    const batch: Batch = { bytes: request, spans: 0, from: Infinity, to: 0 };

    const scopeSpans = (tag: number, end: number): Edit => {
      if (tag === delimited(1)) return this.#origin(wire, end, SCOPE, messages.scope);
      if (tag !== delimited(2)) return undefined;
      const edit = this.#span(wire, end, rejections);
      if (edit === null) return null;
      batch.spans++;
      batch.from = Math.min(batch.from, this.#inspector.start);
      batch.to = Math.max(batch.to, this.#inspector.end);
      return edit;
    };
    const resourceSpans = (tag: number, end: number): Edit => {
      const start = wire.position;
      if (tag === delimited(1)) {
        rejections.resource = () => messages.resource.decode(request.subarray(start, end));
        return this.#origin(wire, end, RESOURCE, messages.resource);
      }
      if (tag === delimited(2)) return splice(wire, end, scopeSpans);
      if (tag === LEGACY_SCOPE_SPANS) return splice(wire, end, scopeSpans) ?? request.subarray(start, end);
      return undefined;
    };
    const edited = splice(wire, request.length, (tag, end) =>
      tag === delimited(1) ? splice(wire, end, resourceSpans) : undefined,
    );
    return { ...batch, bytes: edited ?? request };
  }

  #origin<T extends OtlpResource>(wire: Wire, end: number, layout: typeof SCOPE, codec: Codec<T>): Edit {
    const start = wire.position;
    const verdict = this.#inspector.inspect(wire, end, layout);
    if (verdict === "clean") return undefined;
    if (verdict === "tooDeep") throw new UndecodableError(`in a resource or scope, ${TOO_DEEP}`);
    const origin = codec.decode(wire.bytes.subarray(start, end));
    this.masker.attributes(origin.attributes);
    return codec.encode(origin);
  }

  #span(wire: Wire, end: number, rejections: Rejections): Edit {
    const start = wire.position;
    const verdict = this.#inspector.inspect(wire, end, SPAN);
    if (verdict === "clean") return undefined;
    const span = verdict === "tooDeep" ? undefined : messages.span.decode(wire.bytes.subarray(start, end));
    if (span) this.masker.span(span);
    const edit = rejections.guard(span?.name, () => {
      if (!span) throw new BadSpanError(TOO_DEEP);
      repair(span);
      return messages.span.encode(span);
    });
    return edit ?? null;
  }
}
