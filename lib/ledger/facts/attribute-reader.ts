import { type Scalar, type Span, toScalar } from "../../spans/span";
import type { SteadyName, Vocabulary } from "./vocabulary";

export function toNumber(value: Scalar | undefined): number | undefined {
  const number = typeof value === "string" && value.trim() ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

const plain = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, "");

/** A span's steady attributes, by the ledger's names for them. */
export class AttributeReader {
  constructor(
    readonly span: Span,
    private readonly vocabulary: Vocabulary,
  ) {}

  text(name: SteadyName): string | null {
    const { attributes, resource } = this.span;
    const places = this.vocabulary.reachesResource(name) ? [attributes, resource] : [attributes];
    // A span's own service.name, which some tracers use for the callee, does not outrank its resource's.
    if (name === "service.name") places.reverse();
    for (const place of places) {
      for (const key of this.vocabulary.keysOf(name)) {
        const value = Object.hasOwn(place, key) ? toScalar(place[key]) : undefined;
        if (value !== undefined) return String(value);
      }
    }
    return null;
  }

  /** One of the span's own attributes, by its key. Only a library's table may ask, which has the scanner watch it. */
  raw(key: string): string | undefined {
    return toScalar(this.span.attributes[key])?.toString();
  }

  number(name: SteadyName): number | undefined {
    return toNumber(this.text(name) ?? undefined);
  }

  flag(name: SteadyName): boolean {
    return /^(?:true|1)$/i.test(this.text(name)?.trim() ?? "");
  }

  /** Letter case and separators are ignored: `DEAD_LETTERED` and `deadLettered` both read `dead_lettered`. */
  oneOf<T extends string>(name: SteadyName, values: readonly T[]): T | null {
    const text = this.text(name);
    return text === null ? null : (values.find((value) => plain(value) === plain(text)) ?? null);
  }

  /** The value on the span itself and on each of its exception events. */
  withEvents(name: "exception.type" | "exception.message"): string[] {
    const onEvents = this.span.events.map(({ attributes }) => toScalar(attributes[name]));
    return [this.text(name), ...onEvents].flatMap((value) => (value == null ? [] : String(value)));
  }
}
