import { BadSpanError, UndecodableError } from "./errors";

export type Json = Record<string, unknown>;

// JSON.parse rounds integers above 2^53, so they are quoted first: `"timeUnixNano": 1780000000123456789` gets a string
// as its value. The pattern cannot match inside a string, because there the key's closing quote would follow a
// backslash.
const LONG_INTEGER = /((?:[nN]ano|nt_?[vV]alue|"offset|equence_?[nN]umber)"\s*:\s*)(-?\d{16,})(?=\s*[,}])/g;

export const wrongTypeError = (what: string, expected: string): BadSpanError =>
  new BadSpanError(`${what} must be ${expected}`);

export function expectObject(value: unknown, what: string): Json {
  if (value === undefined || value === null) return {};
  if (typeof value !== "object" || Array.isArray(value)) throw wrongTypeError(what, "an object");
  return value as Json;
}

export function expectList(value: unknown, what: string): unknown[] {
  if (value === undefined || value === null) return [];
  if (!Array.isArray(value)) throw wrongTypeError(what, "an array");
  return value;
}

export function expectText(value: unknown, what: string): string {
  if (typeof value === "object" && value !== null) throw wrongTypeError(what, "a string");
  return String(value ?? "");
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(LONG_INTEGER, '$1"$2"'));
  } catch (error) {
    // The parser's message can quote the input, which has not been masked yet.
    const where = /at position \d+/.exec((error as Error).message)?.[0];
    throw new UndecodableError(`not valid JSON${where ? ` ${where}` : ""}`);
  }
}
