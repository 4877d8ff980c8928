const UNIT_MS = { ms: 1, s: 1000, m: 60_000, min: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

/** Parses a duration such as `90s`, `15m` or `7d` into milliseconds. Returns undefined for any other text. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?(ms|min|[smhdw])$/.exec(text) ?? [];
  return unit ? Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS] : undefined;
}
