const DATE_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))?\s?(Z|UTC|([+-]\d\d):?(\d\d)?)?$/i;

interface DateTime {
  /** Whole epoch seconds. A time with no zone is taken to be UTC. */
  seconds: number;
  /** The digits after the decimal point. */
  fraction: string;
  hasZone: boolean;
}

export function parseDateTime(text: string): DateTime | undefined {
  const [, date = "", time, fraction = "", zone, hours, minutes = "00"] = DATE_TIME.exec(text) ?? [];
  const millis = Date.parse(`${date}T${time}${hours ? `${hours}:${minutes}` : "Z"}`);
  // Date.parse would roll 31 February over into March.
  if (Number.isNaN(millis) || new Date(date).getUTCDate() !== Number(date.slice(8))) return undefined;
  return { seconds: millis / 1000, fraction, hasZone: zone !== undefined };
}

/**
 * Returns epoch microseconds, or undefined if the text is not valid. A time with no zone is ambiguous, so it is
 * refused.
 */
export function parseRfc3339Micros(text: string): number | undefined {
  const time = parseDateTime(text.trim());
  return time?.hasZone ? time.seconds * 1_000_000 + Number(time.fraction.padEnd(6, "0").slice(0, 6)) : undefined;
}
