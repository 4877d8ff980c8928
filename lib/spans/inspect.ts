import { isRedis } from "../masking/rules/redis";
import { holdsSecret, mayHoldSecret } from "../masking/text";
import { KeyTable } from "./key-table";
import { isCardNumber, isGzip, type Masker, type Treatment } from "./mask";
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from "./repair";
import { DELIMITED, type Wire } from "./wire";

/** Arrays and maps inside one attribute. */
export const MAX_NESTING = 24;

export type InspectionResult = "clean" | "needsWork" | "tooDeep";

type Field = "text" | "bytes" | "attribute" | "item" | "traceId" | "spanId" | "ownId" | MessageLayout;
/** The length-delimited fields of a message that need a look, by field number. */
type MessageLayout = (Field | undefined)[];

const layout = (fields: Record<number, Field>): MessageLayout =>
  Array.from({ length: 16 }, (_, number) => fields[number]);

const VALUE = layout({ 1: "text", 5: layout({ 1: "item" }), 6: layout({ 1: "attribute" }), 7: "bytes" });
export const RESOURCE_ORIGIN = layout({ 1: layout({ 1: "attribute" }), 3: "text" });
export const SCOPE_ORIGIN = layout({ 1: layout({ 1: "text", 2: "text", 3: "attribute" }), 3: "text" });
/** Its own ids and times are the packer's to check. */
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
const LONGEST_REMEMBERED = 64 * 1024;
/** These need the rest of the span, or are masked whatever they hold. */
const ALWAYS_DECODED: Treatment[] = ["secret", "secretOrCount", "parameter"];

/**
 * Proves that a message is well formed, and says whether it can be stored as it is. It only sorts:
 * whatever it doubts is decoded in full and goes through `repair` and the masker, which hold the rules.
 */
export class Inspector {
  readonly #keys: KeyTable<Treatment | "decode">;
  /** Statements, stack traces and resources come again in every request, and are searched only once. */
  readonly #texts = new KeyTable(holdsSecret);
  #verdict: InspectionResult = "clean";
  #treatment: Treatment | "decode" = "text";

  constructor(masker: Masker) {
    this.#keys = new KeyTable((key) => {
      const treatment = masker.treatmentOf(key);
      return ALWAYS_DECODED.includes(treatment) || (treatment !== "id" && holdsSecret(key)) ? "decode" : treatment;
    });
  }

  /** Reads from the wire's position to `end`. */
  inspect(wire: Wire, end: number, message: MessageLayout): InspectionResult {
    this.#verdict = "clean";
    this.#treatment = "text";
    this.#message(wire, end, message, 0);
    return this.#verdict;
  }

  #doubt(): void {
    if (this.#verdict === "clean") this.#verdict = "needsWork";
  }

  #message(wire: Wire, end: number, message: MessageLayout, depth: number): void {
    while (wire.position < end) {
      const tag = wire.varint();
      const field = tag < 128 && (tag & 7) === DELIMITED ? message[tag >> 3] : undefined;
      if (field === undefined) {
        this.#other(wire, tag, end, message === VALUE);
        continue;
      }
      const fieldEnd = wire.fieldEnd(end);
      if (field === "attribute") this.#attribute(wire, fieldEnd, depth);
      else if (field === "text") this.#text(wire, fieldEnd);
      else if (field === "bytes") this.#bytes(wire, fieldEnd);
      else if (field === "item") this.#item(wire, fieldEnd, depth);
      else if (field === "traceId") this.#id(fieldEnd - wire.position, TRACE_ID_BYTES);
      else if (field === "spanId") this.#id(fieldEnd - wire.position, SPAN_ID_BYTES);
      else if (field !== "ownId") this.#message(wire, fieldEnd, field, depth);
      wire.position = fieldEnd;
    }
  }

  /** A number, or a field that this version does not know, which decoding drops. */
  #other(wire: Wire, tag: number, end: number, inValue: boolean): void {
    const start = wire.position;
    wire.skip(tag, end);
    const next = wire.position;
    if ((tag & 7) === DELIMITED) {
      if (holdsSecret(wire.bytes.toString("utf8", start, next))) this.#doubt();
    } else if (inValue && next - start >= 7 && this.#treatment !== "id" && this.#treatment !== "number") {
      wire.position = start;
      const number = tag === INTEGER_TAG ? wire.varint() : tag === DOUBLE_TAG ? wire.view.getFloat64(start, true) : 0;
      // An integer beyond 2^53 is not exact here. Times in nanoseconds are below 4e18, and cards of 19 digits above.
      if (number < 2 ** 53 ? isCardNumber(String(number)) : /^(?:62|[46]\d{18}$)/.test(String(number))) this.#doubt();
      wire.position = next;
    }
  }

  #id(length: number, size: number): void {
    if (length !== size && length > 0) this.#doubt();
  }

  #attribute(wire: Wire, end: number, depth: number): void {
    this.#treatment = "text";
    let valued = false;
    while (wire.position < end) {
      const tag = wire.varint();
      if (tag !== KEY_TAG && tag !== VALUE_TAG) {
        this.#other(wire, tag, end, false);
        continue;
      }
      const fieldEnd = wire.fieldEnd(end);
      if (tag === VALUE_TAG) this.#value(wire, fieldEnd, depth);
      else this.#treatment = this.#keys.at(wire, wire.position, fieldEnd);
      // Encoding it again puts the key first and leaves one value, which the scanner relies on.
      if (valued || this.#treatment === "decode") this.#doubt();
      valued ||= tag === VALUE_TAG;
      wire.position = fieldEnd;
    }
    this.#treatment = "text";
  }

  #value(wire: Wire, end: number, depth: number): void {
    if (depth > MAX_NESTING) this.#verdict = "tooDeep";
    else this.#message(wire, end, VALUE, depth + 1);
  }

  /** An item of an array. A flag may make the next item a secret. */
  #item(wire: Wire, end: number, depth: number): void {
    const { bytes, position } = wire;
    const text = position + ((bytes[position + 1] as number) < 0x80 ? 2 : 3);
    if (bytes[position] === STRING_TAG && text < end && bytes[text] === 0x2d) this.#doubt();
    this.#value(wire, end, depth);
  }

  #bytes({ bytes, position }: Wire, end: number): void {
    const holds = (encoding: BufferEncoding): boolean => holdsSecret(bytes.toString(encoding, position, end));
    if (this.#treatment !== "id" && (isGzip(bytes, position) || holds("latin1") || holds("utf8"))) this.#doubt();
  }

  #text(wire: Wire, end: number): void {
    if (this.#treatment !== "id" && this.#verdict === "clean" && this.#needsMasking(wire, end)) this.#doubt();
  }

  #needsMasking(wire: Wire, end: number): boolean {
    const { bytes, position } = wire;
    if (this.#treatment === "system" && end - position <= 6 && isRedis(bytes.toString("latin1", position, end)))
      return true;
    if (!mayHoldSecret(bytes, position, end)) return false;
    if (this.#treatment === "query") return holdsSecret(`?${bytes.toString("utf8", position, end)}`);
    return end - position > LONGEST_REMEMBERED
      ? holdsSecret(bytes.toString("utf8", position, end))
      : this.#texts.at(wire, position, end);
  }
}
