import type { AttemptItem } from "@/lib/queries/operations/attempt-items";

// An operation can have 40,000 attempts. As ordinary props they would take seconds to send and to hydrate, so the
// server packs them into one string. The string has a column for each field. Each distinct text is stored once, and
// times are stored as microseconds after the start of the first attempt.

interface PackedAttempts {
  origin: number;
  texts: string[];
  columns: Record<string, (number | boolean | null)[]>;
}

const TEXT_FIELDS = new Set([
  "traceId",
  "spanId",
  "name",
  "from",
  "to",
  "callee",
  "outcome",
  "error",
  "kind",
  "effect",
  "waitedFor",
]);
const TIME_FIELDS = new Set(["startedAt", "endedAt", "receivedAt", "finishedAt", "deadline"]);

export function packAttempts(attempts: AttemptItem[]): string {
  const origin = attempts[0]?.startedAt ?? 0;
  const texts = new Map<unknown, number>();
  const encode = (field: string, value: AttemptItem[keyof AttemptItem]): PackedAttempts["columns"][string][number] => {
    if (typeof value === "boolean") return Number(value);
    if (typeof value !== "string")
      return value !== null && TIME_FIELDS.has(field) ? Math.round((value - origin) * 1000) : value;
    if (!texts.has(value)) texts.set(value, texts.size);
    return texts.get(value) as number;
  };
  const fields = Object.keys(attempts[0] ?? {}) as (keyof AttemptItem)[];
  const columns = Object.fromEntries(
    fields.map((field) => [field, attempts.map((attempt) => encode(field, attempt[field]))]),
  );
  return JSON.stringify({ origin, texts: [...texts.keys()] as string[], columns } satisfies PackedAttempts);
}

export function unpackAttempts(packed: string): AttemptItem[] {
  const { origin, texts, columns } = JSON.parse(packed) as PackedAttempts;
  const attempts = (columns.step ?? []).map((): Record<string, unknown> => ({}));
  for (const [field, values] of Object.entries(columns)) {
    const decode = TEXT_FIELDS.has(field)
      ? (value: number): unknown => texts[value]
      : TIME_FIELDS.has(field)
        ? (value: number): unknown => origin + value / 1000
        : field === "duplicateEffect" || field === "callerGaveUp"
          ? Boolean
          : (value: number): unknown => value;
    attempts.forEach((attempt, at) => {
      attempt[field] = values[at] === null ? null : decode(values[at] as number);
    });
  }
  return attempts as unknown as AttemptItem[];
}
