const RFC_3339 = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))?\s?(Z|[+-]\d\d:?\d\d)$/i;

/**
 * Returns epoch microseconds, or undefined if the text is not valid. A time with no zone is ambiguous, so it is
 * refused.
 */
export function parseRfc3339Micros(text: string): number | undefined {
  const [, date, time, fraction = "", zone] = RFC_3339.exec(text.trim()) ?? [];
  const millis = Date.parse(`${date}T${time}${zone?.toUpperCase()}`);
  // Date.parse would roll 31 February over into March.
  const real = !Number.isNaN(millis) && new Date(`${date}T00:00Z`).toISOString().startsWith(date as string);
  return real ? millis * 1000 + Number(fraction.padEnd(6, "0").slice(0, 6)) : undefined;
}
