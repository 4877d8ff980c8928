// Parses the many ways in which brokers, applications and spreadsheets write a time.
import { parseRfc3339Micros } from "../../spans/timestamp";
import type { DescribedMessage } from "../../store/dead-letters/store";
import { BadMessageError, type RawMessage } from "../message";

const LATEST = Date.UTC(2200, 0);
const NUMERIC_DATE =
  /^(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})(?:[T ,]+(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?)\s?([AP]M)?)?\s?(Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$/i;
const NAMED_MONTH = /\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b/i;
const ZONE = /(?:Z|UTC|GMT|[ECMP][SD]T|\s[+-]\d\d:?\d\d)\b/;

/** Which part comes first in a date such as 06/07/2026. */
export type DateOrder = "day" | "month";

/** Returns the order that a date proves by itself, "either" if it needs to be told, and undefined if it has no order. */
export function findDateOrder(text: string): DateOrder | "either" | undefined {
  const [, first = "", separator, second] = NUMERIC_DATE.exec(text) ?? [];
  if (first === "" || first.length === 4) return undefined;
  if (Number(first) > 12) return "day";
  if (Number(second) > 12) return "month";
  return separator === "." ? undefined : "either";
}

function parseNumericDate(parts: string[], text: string, fileOrder?: DateOrder): number | undefined {
  const [, first = "", separator, second = "", third = "", hours = "0", rest = ":00", half, zone = "Z"] = parts;
  const own = findDateOrder(text);
  const order = own === "either" ? fileOrder : (own ?? "day");
  const yearFirst = first.length === 4;
  // With a year of two digits, only the American order is certain. 28/11/26 could be a day in 2028.
  const hasYear = third.length === 4 || (third.length === 2 && order === "month" && separator === "/");
  if (!yearFirst && !(hasYear && (order || Number(first) === Number(second))))
    throw new BadMessageError(`the time "${text}" is ambiguous: write it with the year first, as 2026-03-01 14:00`);
  const year = third.padStart(4, "20");
  const date = yearFirst ? [first, second, third] : order === "day" ? [year, second, first] : [year, first, second];
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : hours;
  const two = (part: string | number): string => String(part).padStart(2, "0");
  const offset = /^[+-]/.test(zone) ? zone.padEnd(5, "0") : "Z";
  const micros = parseRfc3339Micros(`${date.map(two).join("-")}T${two(hour)}${rest}${offset}`);
  return micros && micros / 1000;
}

function parseTime(text: string, order?: DateOrder): number | undefined {
  if (/^\d{9,}(?:\.\d+)?$/.test(text)) {
    // The number is seconds, milliseconds, microseconds or nanoseconds. Only one of those units gives a time near the
    // present.
    let time = Number(text) * 1000;
    while (time > LATEST && time < Infinity) time /= 1000;
    return time;
  }
  const parts = NUMERIC_DATE.exec(text);
  if (parts) return parseNumericDate(parts, text, order);
  return NAMED_MONTH.test(text) && /\d{4}/.test(text) ? Date.parse(ZONE.test(text) ? text : `${text} UTC`) : undefined;
}

/** Returns epoch milliseconds, or undefined if there is no value. A time with no zone is taken to be UTC. */
export function parseMillis(value: unknown, order?: DateOrder): number | undefined {
  const text = (value instanceof Date ? value.toISOString() : String(value ?? "")).trim();
  if (text === "" || text === "0") return undefined;
  const time = parseTime(text, order);
  if (time && time > 0 && time < LATEST) return Math.floor(time);
  // Show the value only if it looks like a time, because anything else may be private.
  const shown = /^[\d\s:./TZ+-]{1,12}$/.test(text) ? ` "${text}"` : "";
  throw new BadMessageError(`the time${shown} cannot be read: write it as 2026-03-01T14:00:00Z`);
}

/** Like `parseMillis`, but returns undefined for a bad value. A bad header must not make its message unreadable. */
export function tryParseMillis(value: unknown): number | undefined {
  try {
    return parseMillis(value);
  } catch {
    return undefined;
  }
}

export const toMessageTime = (of: DescribedMessage["timeOf"], at: number | undefined): RawMessage["time"] =>
  at === undefined ? undefined : { at, of };
