import { BadSpanError } from "../errors";
import { parseDateTime } from "../timestamp";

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
  const time = parseDateTime(text);
  if (!time || time.seconds < 0) throw new BadSpanError(`${label} must be a time such as 2026-03-01T14:00:00.123456Z`);
  return toNanos(time.seconds, time.fraction);
}
