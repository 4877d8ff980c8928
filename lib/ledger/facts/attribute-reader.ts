import { type Scalar, type Span, toScalar } from "../../spans/span";
import { CAUSED_BY, type ShapeAttribute, STACK_TRACE, type TagAttribute, type Vocabulary } from "./vocabulary";

export function toNumber(value: Scalar | undefined): number | undefined {
  const number = typeof value === "string" && value.trim() ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

const normalise = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, "");

/** Reads the attributes that make up a span's shape, by the ledger's names for them. */
export class AttributeReader {
  constructor(
    readonly span: Span,
    private readonly vocabulary: Vocabulary,
  ) {}

  text(name: ShapeAttribute): string | null {
    const { attributes, resource } = this.span;
    const places = this.vocabulary.reachesResource(name) ? [attributes, resource] : [attributes];
    // Some tracers put the callee in a span's own `service.name`, so the resource's value comes first.
    if (name === "service.name") places.reverse();
    for (const place of places) {
      for (const key of this.vocabulary.listKeys(name)) {
        const value = Object.hasOwn(place, key) ? toScalar(place[key]) : undefined;
        if (value !== undefined && this.vocabulary.listNeeded(name, key).every(this.hasKey)) return String(value);
      }
    }
    return null;
  }

  /**
   * Reads one of the span's own attributes by its key. Only use a key that a library's table names, because the scanner
   * watches no others.
   */
  raw(key: string): string | undefined {
    return toScalar(this.span.attributes[key])?.toString();
  }

  /** Only the presence of such an attribute may affect a shape, because its value differs from span to span. */
  has(name: TagAttribute): boolean {
    return this.vocabulary.listKeys(name).some(this.hasKey);
  }

  /** This agrees with the scanner, for which any value is present except empty text. */
  readonly hasKey = (key: string): boolean => (this.span.attributes[key] ?? "") !== "";

  number(name: ShapeAttribute): number | undefined {
    return toNumber(this.text(name) ?? undefined);
  }

  flag(name: ShapeAttribute): boolean {
    return /^(?:true|1)$/i.test(this.text(name)?.trim() ?? "");
  }

  /** Letter case and separators are ignored, so `DEAD_LETTERED` and `deadLettered` both match `dead_lettered`. */
  oneOf<T extends string>(name: ShapeAttribute, values: readonly T[]): T | null {
    const text = this.text(name);
    return text === null ? null : (values.find((value) => normalise(value) === normalise(text)) ?? null);
  }

  /** Returns the causes of the span's last exception, outermost first. Each is a type, and perhaps a colon and a message. */
  listCauses(): string[] {
    const stack = this.span.events.map(({ attributes }) => attributes[STACK_TRACE]).findLast(Boolean);
    return String(toScalar(stack) ?? "")
      .split(CAUSED_BY)
      .slice(1)
      .map((cause) => (cause.split("\n", 1)[0] as string).trimEnd());
  }

  /** Returns the value on the span itself and on each of its exception events. */
  withEvents(name: "exception.type" | "exception.message"): string[] {
    const onEvents = this.span.events.map(({ attributes }) => toScalar(attributes[name]));
    return [this.text(name), ...onEvents].flatMap((value) => (value == null ? [] : String(value)));
  }
}
