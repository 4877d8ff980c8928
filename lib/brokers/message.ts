// The message type that adapters and export formats both produce, and functions that read loosely typed fields.
import type { Content, DescribedMessage, MessageOrder } from "../store/dead-letters/store";

/** A dead letter as a broker or an export gives it. Nothing in it is masked yet. */
export interface RawMessage {
  format: string;
  /**
   * Together with the id and the body, these values tell this death from another death of the same message. They must
   * not vary between reads.
   */
  stamp: unknown[];
  /** The dead-letter queue's name, if the export gives it. Otherwise `guess` is a name to use instead. */
  queue?: string;
  guess?: string;
  origin?: string;
  group?: string;
  id?: string;
  body: Buffer;
  /** The size of the whole body, if `body` holds only the beginning. */
  size?: number;
  /** The stamp alone identifies the message. Set this when two exports of one message may give different bytes. */
  stampIsEnough?: boolean;
  headers: Record<string, unknown>;
  time?: { at: number; of: DescribedMessage["timeOf"] };
  reason?: string;
  brokerReason?: string;
  attempts?: number;
  history?: Content["history"];
  order?: MessageOrder;
  /** The partition of the source topic that held the message. */
  originPartition?: number;
  /** What the application sent, if `body` is an envelope around it. */
  payload?: Buffer;
  /** The time after which the sender no longer wants the message to be handled. */
  deadline?: number;
  /** What the broker itself gave, before a framework's headers replaced it. */
  fromBroker?: Pick<RawMessage, "id" | "time" | "origin">;
  /** Other identities under which this death may be stored, because an earlier reading of it had other facts. */
  aliases?: Partial<MessageIdentity>[];
}

/** The fields from which a fingerprint is computed, apart from the time. */
export type MessageIdentity = Pick<RawMessage, "format" | "stamp" | "stampIsEnough" | "id" | "body" | "size">;

/** One record cannot be read. The other records are not affected. */
export class BadMessageError extends Error {}

/** The headers that Goodput adds to the messages that it sends. */
export const GOODPUT_HEADERS = {
  kind: "attempt.kind",
  replayOf: "goodput.replay_of",
  fingerprint: "goodput.fingerprint",
};

export type Fields = Record<string, unknown>;

export const toFields = (value: unknown): Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Fields) : {};

/**
 * Returns a function that finds a field by any of several names, ignoring letter case and word separators. SDKs and
 * spreadsheets differ in both.
 */
export function createFieldFinder(value: unknown): (...names: string[]) => unknown {
  const fields = new Map<string, unknown>();
  for (const [name, held] of Object.entries(toFields(value)))
    if (held != null && held !== "") fields.set(toPlainName(name), held);
  return (...names) => fields.get(names.find((name) => fields.has(name)) ?? "");
}

export const toPlainName = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, "");

/** Returns undefined for a value that is absent, empty, or not a scalar. */
export function toText(value: unknown): string | undefined {
  const single = Buffer.isBuffer(value) || ["string", "number", "bigint", "boolean"].includes(typeof value);
  return (single && String(value)) || undefined;
}

export const toCount = (value: unknown): number | undefined =>
  Math.max(0, Math.floor(Number(toText(value)))) || undefined;

/** Returns no fields unless the text is a JSON object. */
export function parseFields(text: unknown): Fields {
  try {
    return toFields(JSON.parse(String(text)));
  } catch {
    return {};
  }
}

/** Returns the bytes of a Node.js Buffer that was written as JSON, or undefined for any other value. */
export function readJsonBuffer(value: unknown): Buffer | undefined {
  const { type, data } = toFields(value);
  return type === "Buffer" && Array.isArray(data) ? Buffer.from(data) : undefined;
}

/** Text and bytes are used as they are. Any other value becomes its JSON. */
export const toBody = (value: unknown): Buffer =>
  Buffer.isBuffer(value)
    ? value
    : Buffer.from(typeof value === "string" ? value : value == null ? "" : JSON.stringify(value));
