import { isRedis } from "../masking/rules/redis";
import { holdsSecret, mayHoldSecret } from "../masking/text";
import { KeyTable } from "./key-table";
import { isCardNumber, isGzip, type Masker, type Treatment } from "./mask";
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from "./repair";
import { DELIMITED, type Wire } from "./wire";

/** How deep arrays and maps may be nested inside one attribute. */
export const MAX_NESTING = 24;

export type InspectionResult = "clean" | "needsWork" | "tooDeep";

type Field = "text" | "bytes" | "attribute" | "item" | "traceId" | "spanId" | "ownId" | MessageLayout;
/** The length-delimited fields of a message that must be inspected, indexed by the field numbers in protobuf.ts. */
type MessageLayout = (Field | undefined)[];

const layout = (fields: Record<number, Field>): MessageLayout =>
  Array.from({ length: 16 }, (_, number) => fields[number]);

const VALUE = layout({ 1: "text", 5: layout({ 1: "item" }), 6: layout({ 1: "attribute" }), 7: "bytes" });
export const RESOURCE_ORIGIN = layout({ 1: layout({ 1: "attribute" }), 3: "text" });
export const SCOPE_ORIGIN = layout({ 1: layout({ 1: "text", 2: "text", 3: "attribute" }), 3: "text" });
/** The packer checks a span's own ids and times, so the inspector skips them. */
export const SPAN = layout({
  1: "ownId",
  2: "ownId",
  3: "text",
  4: "ownId",
  5: "text",
  9: "attribute",
  11: layout({ 2: "text", 3: "attribute" }),
  13: layout({ 1: "traceId", 2: "spanId", 3: "text", 4: "attribute" }),
  15: layout({ 2: "text" }),
});

const KEY_TAG = 1 * 8 + DELIMITED;
const VALUE_TAG = 2 * 8 + DELIMITED;
const STRING_TAG = 1 * 8 + DELIMITED;
const INTEGER_TAG = 3 * 8;
const DOUBLE_TAG = 4 * 8 + 1;
const MAX_CACHED_TEXT_BYTES = 64 * 1024;
/** Attributes with these treatments need the rest of the span, or are masked whatever their value is. */
const ALWAYS_DECODED: Treatment[] = ["secret", "secretOrCount", "parameter"];

/**
 * Checks that a protobuf message is well formed, and says whether it can be stored unchanged. The inspector changes
 * nothing. A message that might need a change is decoded in full and goes through `repair` and the masker, which hold
 * the rules.
 */
export class Inspector {
  readonly #keys: KeyTable<Treatment | "decode">;
  /**
   * The same statements, stack traces and resources come in every request, so each distinct text is searched only once.
   */
  readonly #texts = new KeyTable(holdsSecret);
  #result: InspectionResult = "clean";
  #treatment: Treatment | "decode" = "text";

  constructor(masker: Masker) {
    this.#keys = new KeyTable((key) => {
      const treatment = masker.classifyKey(key);
      return ALWAYS_DECODED.includes(treatment) || (treatment !== "id" && holdsSecret(key)) ? "decode" : treatment;
    });
  }

  /** Reads from the wire's position to `end`. */
  inspect(wire: Wire, end: number, message: MessageLayout): InspectionResult {
    this.#result = "clean";
    this.#treatment = "text";
    this.#inspectMessage(wire, end, message, 0);
    return this.#result;
  }

  #markNeedsWork(): void {
    if (this.#result === "clean") this.#result = "needsWork";
  }

  #inspectMessage(wire: Wire, end: number, message: MessageLayout, depth: number): void {
    while (wire.position < end) {
      const tag = wire.varint();
      const field = tag < 128 && (tag & 7) === DELIMITED ? message[tag >> 3] : undefined;
      if (field === undefined) {
        this.#inspectOtherField(wire, tag, end, message === VALUE);
        continue;
      }
      const fieldEnd = wire.fieldEnd(end);
      if (field === "attribute") this.#inspectAttribute(wire, fieldEnd, depth);
      else if (field === "text") this.#inspectText(wire, fieldEnd);
      else if (field === "bytes") this.#inspectBytes(wire, fieldEnd);
      else if (field === "item") this.#inspectItem(wire, fieldEnd, depth);
      else if (field === "traceId") this.#inspectIdLength(fieldEnd - wire.position, TRACE_ID_BYTES);
      else if (field === "spanId") this.#inspectIdLength(fieldEnd - wire.position, SPAN_ID_BYTES);
      else if (field !== "ownId") this.#inspectMessage(wire, fieldEnd, field, depth);
      wire.position = fieldEnd;
    }
  }

  /** Inspects a number, or a field that this version does not know. Decoding drops an unknown field. */
  #inspectOtherField(wire: Wire, tag: number, end: number, inValue: boolean): void {
    const start = wire.position;
    wire.skip(tag, end);
    const next = wire.position;
    if ((tag & 7) === DELIMITED) {
      if (holdsSecret(wire.bytes.toString("utf8", start, next))) this.#markNeedsWork();
    } else if (inValue && next - start >= 7 && this.#treatment !== "id" && this.#treatment !== "number") {
      wire.position = start;
      const number = tag === INTEGER_TAG ? wire.varint() : tag === DOUBLE_TAG ? wire.view.getFloat64(start, true) : 0;
      // An integer above 2^53 is not exact here, so only its first digits are tested. Times in nanoseconds are below
      // 4e18, and card numbers of 19 digits are above that.
      if (number < 2 ** 53 ? isCardNumber(String(number)) : /^(?:62|[46]\d{18}$)/.test(String(number)))
        this.#markNeedsWork();
      wire.position = next;
    }
  }

  #inspectIdLength(length: number, size: number): void {
    if (length !== size && length > 0) this.#markNeedsWork();
  }

  #inspectAttribute(wire: Wire, end: number, depth: number): void {
    this.#treatment = "text";
    let hasValue = false;
    while (wire.position < end) {
      const tag = wire.varint();
      if (tag !== KEY_TAG && tag !== VALUE_TAG) {
        this.#inspectOtherField(wire, tag, end, false);
        continue;
      }
      const fieldEnd = wire.fieldEnd(end);
      if (tag === VALUE_TAG) this.#inspectValue(wire, fieldEnd, depth);
      else this.#treatment = this.#keys.at(wire, wire.position, fieldEnd);
      // The scanner needs the key first and then a single value. Decoding and encoding the span gives it that order.
      if (hasValue || this.#treatment === "decode") this.#markNeedsWork();
      hasValue ||= tag === VALUE_TAG;
      wire.position = fieldEnd;
    }
    this.#treatment = "text";
  }

  #inspectValue(wire: Wire, end: number, depth: number): void {
    if (depth > MAX_NESTING) this.#result = "tooDeep";
    else this.#inspectMessage(wire, end, VALUE, depth + 1);
  }

  /**
   * Inspects an item of an array. A string that starts with "-" may be a flag, which can make the next item a secret.
   */
  #inspectItem(wire: Wire, end: number, depth: number): void {
    const { bytes, position } = wire;
    const text = position + ((bytes[position + 1] as number) < 0x80 ? 2 : 3);
    if (bytes[position] === STRING_TAG && text < end && bytes[text] === 0x2d) this.#markNeedsWork();
    this.#inspectValue(wire, end, depth);
  }

  #inspectBytes({ bytes, position }: Wire, end: number): void {
    const holds = (encoding: BufferEncoding): boolean => holdsSecret(bytes.toString(encoding, position, end));
    if (this.#treatment !== "id" && (isGzip(bytes, position) || holds("latin1") || holds("utf8")))
      this.#markNeedsWork();
  }

  #inspectText(wire: Wire, end: number): void {
    if (this.#treatment !== "id" && this.#result === "clean" && this.#needsMasking(wire, end)) this.#markNeedsWork();
  }

  #needsMasking(wire: Wire, end: number): boolean {
    const { bytes, position } = wire;
    if (this.#treatment === "system" && end - position <= 6 && isRedis(bytes.toString("latin1", position, end)))
      return true;
    if (!mayHoldSecret(bytes, position, end)) return false;
    if (this.#treatment === "query") return holdsSecret(`?${bytes.toString("utf8", position, end)}`);
    return end - position > MAX_CACHED_TEXT_BYTES
      ? holdsSecret(bytes.toString("utf8", position, end))
      : this.#texts.at(wire, position, end);
  }
}
