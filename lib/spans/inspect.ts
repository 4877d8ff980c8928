import { KeyTable } from "./key-table";
import { isRedis, type Masker, type Treatment } from "./mask";
import { SPAN_ID_BYTES, TRACE_ID_BYTES } from "./repair";
import { DELIMITED, type Wire } from "./wire";

/** Arrays and maps inside one attribute. */
export const MAX_NESTING = 24;

export type Verdict = "clean" | "needsWork" | "tooDeep";

type Field = "text" | "attribute" | "value" | "traceId" | "spanId" | Layout;
/** The length-delimited fields of a message that need a look, by field number. */
type Layout = (Field | undefined)[];

const layout = (fields: Record<number, Field>): Layout => Array.from({ length: 16 }, (_, number) => fields[number]);

const VALUE = layout({ 1: "text", 5: layout({ 1: "value" }), 6: layout({ 1: "attribute" }) });
export const RESOURCE_ORIGIN = layout({ 1: layout({ 1: "attribute" }) });
export const SCOPE_ORIGIN = layout({ 1: layout({ 3: "attribute" }) });
/** Its own ids and times are the packer's to check. */
export const SPAN = layout({
  5: "text",
  9: "attribute",
  11: layout({ 2: "text", 3: "attribute" }),
  13: layout({ 1: "traceId", 2: "spanId", 4: "attribute" }),
  15: layout({ 2: "text" }),
});

const KEY_TAG = 1 * 8 + DELIMITED;
const VALUE_TAG = 2 * 8 + DELIMITED;

/**
 * Proves that a message is well formed, and says whether it can be stored as it is. It only sorts:
 * whatever it doubts is decoded in full and goes through `repair` and the masker, which hold the rules.
 */
export class Inspector {
  readonly #keys: KeyTable<Treatment>;
  #verdict: Verdict = "clean";
  #treatment: Treatment = "text";

  constructor(private readonly masker: Masker) {
    this.#keys = new KeyTable((key) => masker.treatmentOf(key));
  }

  /** Reads from the wire's position to `end`. */
  inspect(wire: Wire, end: number, message: Layout): Verdict {
    this.#verdict = "clean";
    this.#treatment = "text";
    this.#message(wire, end, message, 0);
    return this.#verdict;
  }

  #doubt(): void {
    if (this.#verdict === "clean") this.#verdict = "needsWork";
  }

  #message(wire: Wire, end: number, message: Layout, depth: number): void {
    while (wire.position < end) {
      const tag = wire.varint();
      const field = tag < 128 && (tag & 7) === DELIMITED ? message[tag >> 3] : undefined;
      if (field === undefined) {
        wire.skip(tag, end);
        continue;
      }
      const fieldEnd = wire.fieldEnd(end);
      if (field === "attribute") this.#attribute(wire, fieldEnd, depth);
      else if (field === "text") this.#text(wire, fieldEnd);
      else if (field === "value") this.#value(wire, fieldEnd, depth);
      else if (field === "traceId") this.#id(fieldEnd - wire.position, TRACE_ID_BYTES);
      else if (field === "spanId") this.#id(fieldEnd - wire.position, SPAN_ID_BYTES);
      else this.#message(wire, fieldEnd, field, depth);
      wire.position = fieldEnd;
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
        wire.skip(tag, end);
        continue;
      }
      const fieldEnd = wire.fieldEnd(end);
      if (tag === VALUE_TAG) this.#value(wire, fieldEnd, depth);
      else this.#treatment = this.#keys.at(wire, wire.position, fieldEnd);
      // Encoding it again puts the key first and leaves one value, which the scanner relies on.
      if (valued || this.#treatment === "credential") this.#doubt();
      valued ||= tag === VALUE_TAG;
      wire.position = fieldEnd;
    }
    this.#treatment = "text";
  }

  #value(wire: Wire, end: number, depth: number): void {
    if (depth > MAX_NESTING) this.#verdict = "tooDeep";
    else this.#message(wire, end, VALUE, depth + 1);
  }

  #text({ bytes, position }: Wire, end: number): void {
    if (this.#treatment === "id") return;
    if (this.#treatment === "system" && end - position <= 6 && isRedis(bytes.toString("latin1", position, end))) {
      this.#doubt();
      return;
    }
    for (let at = position; at < end; at++) {
      const byte = bytes[at];
      // A credential in text follows an "=" with no space before it, or comes before an "@".
      if (byte !== 0x40 && (byte !== 0x3d || bytes[at - 1] === 0x20)) continue;
      const text = bytes.toString("utf8", position, end);
      if (this.masker.holdsCredential(this.#treatment === "query" ? `?${text}` : text)) this.#doubt();
      return;
    }
  }
}
