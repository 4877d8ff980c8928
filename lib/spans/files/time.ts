import { BadSpanError } from "../errors";

const DATE_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d+))? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?$/i;
/** Epoch seconds with any fraction, or whole milliseconds, microseconds or nanoseconds. */
const EPOCH = /^(\d{10})(?:\.(\d+)|((?:\d{3}){0,3}))$/;

const toNanos = (seconds: number, fraction = ""): bigint =>
  BigInt(seconds) * 1_000_000_000n + BigInt(fraction.padEnd(9, "0").slice(0, 9));

/** Returns epoch nanoseconds. A time with no zone is taken to be UTC. */
export function readNanos(sent: unknown, label: string): bigint {
  const text = String(sent ?? "").trim();
  if (text === "") throw new BadSpanError(`${label} is missing`);
  const epoch = EPOCH.exec(text);
  if (epoch) return toNanos(Number(epoch[1]), epoch[2] ?? epoch[3]);
  const [, date = "", time, fraction, hours, minutes = "00"] = DATE_TIME.exec(text) ?? [];
  const millis = Date.parse(`${date}T${time}${hours ? `${hours}:${minutes}` : "Z"}`);
  // Date.parse would roll 31 February over into March.
  if (!(millis >= 0) || new Date(date).getUTCDate() !== Number(date.slice(8)))
    throw new BadSpanError(`${label} must be a time such as 2026-03-01T14:00:00.123456Z`);
  return toNanos(millis / 1000, fraction);
}
