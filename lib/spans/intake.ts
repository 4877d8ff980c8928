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

/** Parts the message from the wire's position into its children, each as a start and an end, and its other fields. */
function part(wire: Wire, end: number, childTags: number[]): { children: number[]; rest: Buffer } {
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

function each(wire: Wire, children: number[], visit: (end: number) => void): void {
  for (let at = 0; at < children.length; at += 2) {
    wire.position = children[at] as number;
    visit(children[at + 1] as number);
  }
}

/** Turns what a sender sent into what may be stored. Only a span that needs repair or masking is decoded. */
export class Intake {
  readonly #inspector: Inspector;
  readonly #packer: Packer;

  constructor(private readonly masker: Masker) {
    this.#inspector = new Inspector(masker);
    this.#packer = new Packer(this.#inspector);
  }

  take(request: Buffer, rejections = new Rejections()): Batch[] {
    const wire = new Wire(request);
    try {
      each(wire, part(wire, request.length, RESOURCE_SPANS).children, (end) => this.#resource(wire, end, rejections));
    } catch (error) {
      this.#packer.finish();
      throw error;
    }
    return this.#packer.finish();
  }

  #resource(wire: Wire, end: number, rejections: Rejections): void {
    const { children, rest } = part(wire, end, SCOPE_SPANS);
    const origin = this.#masked(rest, RESOURCE_ORIGIN, messages.resourceSpans);
    rejections.resource = () => messages.resourceSpans.decode(origin).resource ?? undefined;
    this.#packer.origin("resource", origin);
    each(wire, children, (scopeEnd) => this.#scope(wire, scopeEnd, rejections));
  }

  #scope(wire: Wire, end: number, rejections: Rejections): void {
    const { children, rest } = part(wire, end, SPANS);
    this.#packer.origin("scope", this.#masked(rest, SCOPE_ORIGIN, messages.scopeSpans));
    each(wire, children, (spanEnd) => {
      const start = wire.position;
      if (!this.#packer.add(wire, spanEnd)) this.#mend(wire.bytes.subarray(start, spanEnd), rejections);
    });
  }

  #masked<T extends OtlpResourceSpans | OtlpScopeSpans>(bytes: Buffer, layout: typeof SPAN, codec: Codec<T>): Buffer {
    const verdict = this.#inspector.inspect(new Wire(bytes), bytes.length, layout);
    if (verdict === "clean") return bytes;
    if (verdict === "tooDeep") throw new UndecodableError(`in a resource or scope, ${TOO_DEEP}`);
    const origin = codec.decode(bytes);
    this.masker.origin(origin);
    return codec.encode(origin);
  }

  #mend(bytes: Buffer, rejections: Rejections): void {
    const tooDeep = this.#inspector.inspect(new Wire(bytes), bytes.length, SPAN) === "tooDeep";
    const span = tooDeep ? undefined : messages.span.decode(bytes);
    if (span) this.masker.span(span);
    rejections.guard(span?.name, () => {
      if (!span) throw new BadSpanError(TOO_DEEP);
      repair(span);
      const mended = messages.span.encode(span);
      if (!this.#packer.add(new Wire(mended), mended.length, true)) throw new BadSpanError("it cannot be stored");
    });
  }
}
