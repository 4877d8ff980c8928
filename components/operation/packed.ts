import type { AttemptItem } from "@/lib/queries/operations/attempt-items";

// An operation can have 40,000 attempts. As props they would take seconds to send and to hydrate, so they travel
// as one string: a list for each field, with each distinct text once and times relative to the first.

interface PackedAttempts {
  origin: number;
  texts: string[];
  columns: Record<string, (number | boolean | null)[]>;
}

const TEXTS = new Set(["traceId", "spanId", "name", "from", "to", "outcome", "error", "kind", "effect"]);
const TIMES = new Set(["startedAt", "endedAt", "receivedAt", "finishedAt", "deadline"]);

export function pack(attempts: AttemptItem[]): string {
  const origin = attempts[0]?.startedAt ?? 0;
  const texts = new Map<unknown, number>();
  const write = (field: string, value: AttemptItem[keyof AttemptItem]): PackedAttempts["columns"][string][number] => {
    if (typeof value === "boolean") return Number(value);
    if (typeof value !== "string")
      return value !== null && TIMES.has(field) ? Math.round((value - origin) * 1000) : value;
    if (!texts.has(value)) texts.set(value, texts.size);
    return texts.get(value) as number;
  };
  const fields = Object.keys(attempts[0] ?? {}) as (keyof AttemptItem)[];
  const columns = Object.fromEntries(
    fields.map((field) => [field, attempts.map((attempt) => write(field, attempt[field]))]),
  );
  return JSON.stringify({ origin, texts: [...texts.keys()] as string[], columns } satisfies PackedAttempts);
}

export function unpack(packed: string): AttemptItem[] {
  const { origin, texts, columns } = JSON.parse(packed) as PackedAttempts;
  const attempts = (columns.step ?? []).map((): Record<string, unknown> => ({}));
  for (const [field, values] of Object.entries(columns)) {
    const read = TEXTS.has(field)
      ? (value: number): unknown => texts[value]
      : TIMES.has(field)
        ? (value: number): unknown => origin + value / 1000
        : field === "duplicateEffect" || field === "callerGaveUp"
          ? Boolean
          : (value: number): unknown => value;
    attempts.forEach((attempt, at) => {
      attempt[field] = values[at] === null ? null : read(values[at] as number);
    });
  }
  return attempts as unknown as AttemptItem[];
}
