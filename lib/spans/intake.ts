import { BadSpanError, Rejections, UndecodableError } from "./errors";
import { Inspector, MAX_NESTING, RESOURCE_ORIGIN, SCOPE_ORIGIN, SPAN } from "./inspect";
import type { Masker } from "./mask";
import type { Batch } from "./packed";
import { Packer } from "./packer";
import { type Codec, messages, type OtlpResourceSpans, type OtlpScopeSpans } from "./protobuf";
import { repair } from "./repair";
import { delimited, Wire } from "./wire";

const RESOURCE_SPANS = [delimited(1)];
// Senders from before OTLP 0.15 put scope spans in field 1000, with the same layout.
const SCOPE_SPANS = [delimited(2), delimited(1000)];
const SPANS = [delimited(2)];
const TOO_DEEP = `an attribute is nested more than ${MAX_NESTING} deep`;

/**
 * Splits the message at the wire's position into its children and its other fields. `children` holds a start and an end
 * for each child.
 */
function splitMessage(wire: Wire, end: number, childTags: number[]): { children: number[]; rest: Buffer } {
  const children: number[] = [];
  const rest: Buffer[] = [];
  while (wire.position < end) {
    const start = wire.position;
    const tag = wire.varint();
    if (childTags.includes(tag)) {
      const childEnd = wire.fieldEnd(end);
      children.push(wire.position, childEnd);
      wire.position = childEnd;
    } else {
      wire.skip(tag, end);
      if (tag >>> 3 <= 3) rest.push(wire.bytes.subarray(start, wire.position));
    }
  }
  return { children, rest: Buffer.concat(rest) };
}

function forEachChild(wire: Wire, children: number[], visit: (end: number) => void): void {
  for (let at = 0; at < children.length; at += 2) {
    wire.position = children[at] as number;
    visit(children[at + 1] as number);
  }
}

/** A masked ResourceSpans without its spans, and the earliest start and latest end of those, in epoch microseconds. */
export interface ResourceTimes {
  resource: Buffer;
  from: number;
  to: number;
}

/**
 * Turns an OTLP protobuf request into batches that may be stored. A span is decoded only if it needs repair or masking.
 */
export class Intake {
  readonly #inspector: Inspector;
  readonly #packer: Packer;

  constructor(private readonly masker: Masker) {
    this.#inspector = new Inspector(masker);
    this.#packer = new Packer(this.#inspector);
  }

  /** Adds each resource that has spans to `resources`. */
  take(request: Buffer, rejections = new Rejections(), resources: ResourceTimes[] = []): Batch[] {
    const wire = new Wire(request);
    try {
      forEachChild(wire, splitMessage(wire, request.length, RESOURCE_SPANS).children, (end) =>
        this.#takeResource(wire, end, rejections, resources),
      );
    } catch (error) {
      // Discard what was packed so far, so that the next request starts with an empty packer.
      this.#packer.finish();
      throw error;
    }
    return this.#packer.finish();
  }

  #takeResource(wire: Wire, end: number, rejections: Rejections, resources: ResourceTimes[]): void {
    const { children, rest } = splitMessage(wire, end, SCOPE_SPANS);
    const origin = this.#maskOrigin(rest, RESOURCE_ORIGIN, messages.resourceSpans);
    rejections.resource = () => messages.resourceSpans.decode(origin).resource ?? undefined;
    this.#packer.origin("resource", origin);
    forEachChild(wire, children, (scopeEnd) => this.#takeScope(wire, scopeEnd, rejections));
    if (this.#packer.resourceTimes.to > 0) resources.push({ resource: origin, ...this.#packer.resourceTimes });
  }

  #takeScope(wire: Wire, end: number, rejections: Rejections): void {
    const { children, rest } = splitMessage(wire, end, SPANS);
    this.#packer.origin("scope", this.#maskOrigin(rest, SCOPE_ORIGIN, messages.scopeSpans));
    forEachChild(wire, children, (spanEnd) => {
      const start = wire.position;
      if (!this.#packer.add(wire, spanEnd)) this.#maskAndRepair(wire.bytes.subarray(start, spanEnd), rejections);
    });
  }

  #maskOrigin<T extends OtlpResourceSpans | OtlpScopeSpans>(
    bytes: Buffer,
    layout: typeof SPAN,
    codec: Codec<T>,
  ): Buffer {
    const result = this.#inspector.inspect(new Wire(bytes), bytes.length, layout);
    if (result === "clean") return bytes;
    if (result === "tooDeep") throw new UndecodableError(`in a resource or scope, ${TOO_DEEP}`);
    const origin = codec.decode(bytes);
    this.masker.origin(origin);
    return codec.encode(origin);
  }

  #maskAndRepair(bytes: Buffer, rejections: Rejections): void {
    const tooDeep = this.#inspector.inspect(new Wire(bytes), bytes.length, SPAN) === "tooDeep";
    const span = tooDeep ? undefined : messages.span.decode(bytes);
    if (span) this.masker.span(span);
    rejections.guard(span?.name, () => {
      if (!span) throw new BadSpanError(TOO_DEEP);
      repair(span);
      const repaired = messages.span.encode(span);
      if (!this.#packer.add(new Wire(repaired), repaired.length, true)) throw new BadSpanError("it cannot be stored");
    });
  }
}
