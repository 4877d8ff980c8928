import type { Content, DescribedMessage } from "../../store/dead-letters/store";

/** A dead letter as a broker or an export gives it. Nothing in it is masked yet. */
export interface RawMessage {
  format: string;
  /** With its id and body, what tells this death from another of the same message. It must not vary between reads. */
  stamp: unknown[];
  /** The queue that holds it, if the export says; else what to call that. */
  queue?: string;
  guess?: string;
  origin?: string;
  group?: string;
  id?: string;
  body: Buffer;
  /** Of the whole body, if `body` is only its beginning. */
  size?: number;
  /** Its stamp alone identifies it, as exports of it may not give the same bytes. */
  stampIsEnough?: boolean;
  headers: Record<string, unknown>;
  time?: { at: number; of: DescribedMessage["timeOf"] };
  reason?: string;
  brokerReason?: string;
  attempts?: number;
  history?: Content["history"];
}

/** One record cannot be read. Its neighbours are not affected. */
export class BadMessageError extends Error {}

/** Headers that Goodput adds to what it sends. */
export const MARKS = { kind: "attempt.kind", replayOf: "goodput.replay_of", fingerprint: "goodput.fingerprint" };

export type Fields = Record<string, unknown>;

export const toFields = (value: unknown): Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Fields) : {};

/** Finds fields whatever their letter case and word separators: SDKs and spreadsheets differ in both. */
export function loosely(value: unknown): (...names: string[]) => unknown {
  const fields = new Map<string, unknown>();
  for (const [name, held] of Object.entries(toFields(value)))
    if (held != null && held !== "") fields.set(plainName(name), held);
  return (...names) => fields.get(names.find((name) => fields.has(name)) ?? "");
}

export const plainName = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");

/** Undefined for what is absent, empty, or not a single value. */
export function toText(value: unknown): string | undefined {
  const single = Buffer.isBuffer(value) || ["string", "number", "bigint", "boolean"].includes(typeof value);
  return (single && String(value)) || undefined;
}

export const toCount = (value: unknown): number | undefined => Math.max(0, Math.floor(Number(value))) || undefined;

/** Text is taken as it is, and anything else as its JSON. */
export const toBody = (value: unknown): Buffer =>
  Buffer.isBuffer(value)
    ? value
    : Buffer.from(typeof value === "string" ? value : value == null ? "" : JSON.stringify(value));
