// Turns a raw message into what is stored: its masked content, its fingerprint, and its clues to an operation.
import { isUtf8 } from "node:buffer";
import { tryParseMillis } from "../../brokers/formats/time";
import {
  createFieldFinder,
  type Fields,
  GOODPUT_HEADERS,
  type RawMessage,
  toCount,
  toFields,
  toPlainName,
  toText,
} from "../../brokers/message";
import type { Config } from "../../config/schema";
import { normaliseReason } from "../../ledger/facts/error-message";
import type { Content, DescribedMessage, OperationClues } from "../../store/dead-letters/store";
import { computeFingerprints, digest } from "./fingerprint";
import { maskEmails, maskHeader, maskSecrets, maskUrlPasswords } from "./mask";

export interface ReadMessage extends DescribedMessage {
  /** What is known only of this reading of the message. It is not stored. */
  reading: {
    /** The other fingerprints under which this death may be stored, the likeliest first. */
    aliases: string[];
    /** The id and time that the broker gave, before a framework's headers replaced them. */
    brokerId: string | null;
    brokerTime: number | undefined;
    /** The payload is text, and is not empty. */
    hasPayload: boolean;
  };
}

/** One message after masking, ready to be stored. */
export interface MaskedMessage {
  described: ReadMessage;
  /** A `Content`, as JSON. */
  content: string;
}

export interface MaskingOptions extends Pick<Config["deadLetters"], "payloads" | "operationId"> {
  /** The dead-letter queue's name, which overrides the name in the message. */
  queue: string | undefined;
}

const LIMITS = { payload: 8192, value: 2000, name: 256, headers: 100, tries: 100 };
/** Masking reads this many characters past a cut, so that it still recognises a secret that the cut divides. */
const LOOKAHEAD = 1000;
const TRACEPARENT = /\b00-([\da-f]{32})-([\da-f]{16})-/i;
/** The W3C's name for the trace context, and the names that Azure, MassTransit and Google Cloud give it. */
const TRACE_HEADERS = ["traceparent", "diagnosticid", "mtactivityid", "googclienttraceparent"];
const X_RAY = /Root=1-([\da-f]{8})-([\da-f]{24})(?:.*Parent=([\da-f]{16}))?/;

/** Shortens and cleans a name. NUL is replaced because SQLite ends text at a NUL. */
const cleanName = (text: string | undefined): string | null =>
  text === undefined ? null : maskEmails(text.slice(0, LIMITS.name).replaceAll("\0", "\uFFFD").toWellFormed());

function parsePayload(text: string | null): Fields {
  try {
    return text?.trimStart().startsWith("{") ? JSON.parse(text.replace(/(":\s*)(\d{16,})(?=\s*[,}])/g, '$1"$2"')) : {};
  } catch {
    return {};
  }
}

function parseBaggage(header: unknown): Fields {
  if (header === undefined) return {};
  const entries = (toText(header) ?? "").split(",").map((entry) => entry.split(";")[0]?.trim().replaceAll("+", "%2B"));
  return Object.fromEntries(new URLSearchParams(entries.join("&")));
}

function readClues(message: RawMessage, text: string | null, names: string[]): OperationClues {
  const { headers } = message;
  const header = createFieldFinder(headers);
  const payload = names.length > 0 || /operation|traceparent|baggage/i.test(text ?? "") ? parsePayload(text) : {};
  const field = createFieldFinder(payload);
  const envelope = names.length > 0 && message.payload ? parsePayload(message.body.toString()) : {};
  const readPath = (path: string, within: Fields): unknown =>
    within[path] ?? path.split(".").reduce<unknown>((held, key) => toFields(held)[key], within);
  const readNamed = (name: string): unknown =>
    header(toPlainName(name)) ?? readPath(name, payload) ?? readPath(name, envelope);
  const baggage = parseBaggage(header("baggage") ?? field("baggage"));
  const own = (part: string): unknown =>
    header(`operation${part}`, `xoperation${part}`) ?? field(`operation${part}`) ?? toFields(payload.operation)[part];

  const [, w3c, parent] = TRACEPARENT.exec(toText(header(...TRACE_HEADERS) ?? field("traceparent")) ?? "") ?? [];
  const [, epoch, random, segment] = X_RAY.exec(toText(header("awstraceheader", "xamzntraceid")) ?? "") ?? [];
  const id = [...names.map(readNamed), own("id"), baggage["operation.id"]].map(toText).find(Boolean);
  return {
    operationId: cleanName(id) ?? undefined,
    scope: cleanName(toText(own("scope") ?? baggage["operation.scope"])) ?? undefined,
    traceId: w3c?.toLowerCase() ?? (epoch && epoch + random),
    spanId: parent?.toLowerCase() ?? segment,
    // A deadline in baggage is ignored. It is the caller's deadline, and may not apply to work that was left to a
    // queue.
    deadline: tryParseMillis(toText(own("deadline"))) ?? message.deadline,
  };
}

function formatHeader(value: unknown): string {
  if (Buffer.isBuffer(value) && !isUtf8(value)) return `(${value.length} bytes)`;
  return toText(value) ?? JSON.stringify(value ?? "");
}

export function maskMessage(message: RawMessage, options: MaskingOptions, now: number): MaskedMessage {
  const { body, payload = body, headers, fromBroker = message } = message;
  const size = message.payload?.length ?? message.size ?? body.length;
  const whole = options.payloads === "whole";
  const maskAndCut = (text: string, kept: number, name = ""): string => {
    const start = text.slice(0, kept + LOOKAHEAD);
    const shown = whole ? start : name ? maskHeader(name, start) : maskSecrets(start);
    return shown.slice(0, start.length < text.length ? Math.min(kept, Math.max(0, shown.length - LOOKAHEAD)) : kept);
  };
  // An export may have cut the body inside a character or a secret, so drop the last word before the cut.
  const decoded =
    size > payload.length ? payload.toString().replace(/[\d -]{0,24}[^\s"]{0,256}$/, "") : payload.toString();
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what marks a body as binary
  const text = /[\0-\x08\x0e-\x1f\uFFFD]/.test(decoded) ? null : decoded;
  const omitted = options.payloads === "omitted";
  const reason = message.reason === undefined ? null : maskAndCut(message.reason, LIMITS.value);
  const shown: Content["headers"] = Object.create(null);
  for (const name of omitted ? [] : Object.keys(headers).slice(0, LIMITS.headers))
    shown[cleanName(maskSecrets(name)) as string] =
      reason !== null && headers[name] === message.reason
        ? reason
        : maskAndCut(formatHeader(headers[name]), LIMITS.value, name);
  const [fingerprint, ...aliases] = computeFingerprints(message);
  const returned = cleanName(toText(headers[GOODPUT_HEADERS.fingerprint]));
  const messageId = cleanName(message.id);

  return {
    described: {
      fingerprint: returned ?? fingerprint,
      body: digest(body),
      format: message.format,
      queue: cleanName(options.queue ?? message.queue ?? message.guess) ?? "unnamed",
      queueGuessed: (options.queue ?? message.queue) === undefined,
      origin: cleanName(message.origin && maskUrlPasswords(message.origin)),
      group: cleanName(message.group),
      messageId,
      deadAt: message.time?.at ?? now,
      timeOf: message.time?.of ?? "sighting",
      reason,
      gist: reason && normaliseReason(reason),
      brokerReason: message.brokerReason === undefined ? null : maskAndCut(message.brokerReason, LIMITS.name),
      attempts: message.attempts ?? null,
      clues: readClues(message, text, options.operationId),
      replayOf: toCount(toText(headers[GOODPUT_HEADERS.replayOf])) ?? null,
      order: message.order && { ...message.order, key: digest(message.order.key) },
      reading: {
        aliases: returned === null ? aliases : [],
        brokerId: fromBroker.id === message.id ? messageId : cleanName(fromBroker.id),
        brokerTime: fromBroker.time?.at,
        hasPayload: Boolean(text),
      },
    },
    content: JSON.stringify({
      payload: text === null || omitted ? null : maskAndCut(text, LIMITS.payload),
      bytes: size,
      cut: size > payload.length || decoded.length > LIMITS.payload,
      headers: shown,
      history: (message.history ?? [])
        .slice(-LIMITS.tries)
        .map((each) => ({ ...each, error: maskAndCut(each.error, LIMITS.name) })),
    } satisfies Content),
  };
}
