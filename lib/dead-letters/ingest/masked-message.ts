import { isUtf8 } from "node:buffer";
import { hash } from "node:crypto";
import type { Config } from "../../config/schema";
import type { Content, DescribedMessage, OperationClues } from "../../store/dead-letters/store";
import { normalised } from "./cause";
import { masked, maskedHeader, withoutEmails, withoutUrlPasswords } from "./mask";
import { type Fields, loosely, MARKS, plainName, type RawMessage, toCount, toFields, toText } from "./message";
import { millisIfAny } from "./time";

/** One message after masking, ready to be stored. */
export interface MaskedMessage {
  described: DescribedMessage;
  /** A `Content`, as JSON. */
  content: string;
}

export interface MaskingOptions extends Pick<Config["deadLetters"], "payloads" | "operationId"> {
  /** The dead-letter queue's name, which overrides the name in the message. */
  queue: string | undefined;
}

/** RabbitMQ's management page cuts payloads at this length, and such an export must still match the whole message. */
const HASHED_BYTES = 50_000;
const KEPT = { payload: 8192, value: 2000, name: 256, headers: 100, tries: 100 };
/** Masking reads this many characters past a cut, so that it still recognises a secret that the cut divides. */
const OVERHANG = 1000;
const TRACEPARENT = /\b00-([\da-f]{32})-([\da-f]{16})-/i;
const X_RAY = /Root=1-([\da-f]{8})-([\da-f]{24})(?:.*Parent=([\da-f]{16}))?/;

const digest = (data: string | Buffer): string => hash("sha256", data, "base64url").slice(0, 16);
/** Shortens and cleans a name. NUL is replaced because SQLite ends text at a NUL. */
const nameOf = (text: string | undefined): string | null =>
  text === undefined ? null : withoutEmails(text.slice(0, KEPT.name).replaceAll("\0", "\uFFFD").toWellFormed());

function parsed(text: string | null): Fields {
  try {
    return text?.trimStart().startsWith("{") ? JSON.parse(text.replace(/(":\s*)(\d{16,})(?=\s*[,}])/g, '$1"$2"')) : {};
  } catch {
    return {};
  }
}

function baggageOf(header: unknown): Fields {
  if (header === undefined) return {};
  const entries = (toText(header) ?? "").split(",").map((entry) => entry.split(";")[0]?.trim().replaceAll("+", "%2B"));
  return Object.fromEntries(new URLSearchParams(entries.join("&")));
}

function cluesOf(headers: Fields, text: string | null, names: string[]): OperationClues {
  const header = loosely(headers);
  const payload = names.length > 0 || /operation|traceparent|baggage/i.test(text ?? "") ? parsed(text) : {};
  const field = loosely(payload);
  const atPath = (path: string): unknown =>
    path.split(".").reduce<unknown>((held, key) => toFields(held)[key], payload);
  const named = (name: string): unknown => header(plainName(name)) ?? payload[name] ?? atPath(name);
  const baggage = baggageOf(header("baggage") ?? field("baggage"));
  const own = (part: string): unknown =>
    header(`operation${part}`, `xoperation${part}`) ?? field(`operation${part}`) ?? toFields(payload.operation)[part];

  const [, w3c, parent] =
    TRACEPARENT.exec(toText(header("traceparent", "diagnosticid") ?? field("traceparent")) ?? "") ?? [];
  const [, epoch, random, segment] = X_RAY.exec(toText(header("awstraceheader", "xamzntraceid")) ?? "") ?? [];
  const id = [...names.map(named), own("id"), baggage["operation.id"]].map(toText).find(Boolean);
  return {
    operationId: nameOf(id) ?? undefined,
    scope: nameOf(toText(own("scope") ?? baggage["operation.scope"])) ?? undefined,
    traceId: w3c?.toLowerCase() ?? (epoch && epoch + random),
    spanId: parent?.toLowerCase() ?? segment,
    // A deadline in baggage is ignored. It is the caller's deadline, and may not apply to work that was left to a
    // queue.
    deadline: millisIfAny(toText(own("deadline"))),
  };
}

function fingerprintOf({ format, stamp, stampIsEnough, id, body, size, time, headers }: RawMessage): string {
  const bytes = stampIsEnough ? [] : [size ?? body.length, digest(body.subarray(0, HASHED_BYTES))];
  // The time comes first. An export is in order of time, so its rows are then written to one part of the index.
  const own = `${Math.floor((time?.at ?? 0) / 1000).toString(36)}.${digest(JSON.stringify([format, id, stamp, bytes]))}`;
  return nameOf(toText(headers[MARKS.fingerprint])) ?? own;
}

function headerText(value: unknown): string {
  if (Buffer.isBuffer(value) && !isUtf8(value)) return `(${value.length} bytes)`;
  return toText(value) ?? JSON.stringify(value ?? "");
}

export function maskMessage(message: RawMessage, options: MaskingOptions, now: number): MaskedMessage {
  const { body, size = body.length, headers } = message;
  const whole = options.payloads === "whole";
  const safe = (text: string, kept: number, name = ""): string => {
    const start = text.slice(0, kept + OVERHANG);
    const shown = whole ? start : name ? maskedHeader(name, start) : masked(start);
    return shown.slice(0, start.length < text.length ? Math.min(kept, Math.max(0, shown.length - OVERHANG)) : kept);
  };
  // An export may have cut the body inside a character or a secret, so drop the last word before the cut.
  const decoded = size > body.length ? body.toString().replace(/[\d -]{0,24}[^\s"]{0,256}$/, "") : body.toString();
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what marks a body as binary
  const text = /[\0-\x08\x0e-\x1f\uFFFD]/.test(decoded) ? null : decoded;
  const omitted = options.payloads === "omitted";
  const reason = message.reason === undefined ? null : safe(message.reason, KEPT.value);
  const shown: Content["headers"] = Object.create(null);
  for (const name of omitted ? [] : Object.keys(headers).slice(0, KEPT.headers))
    shown[nameOf(masked(name)) as string] =
      reason !== null && headers[name] === message.reason ? reason : safe(headerText(headers[name]), KEPT.value, name);

  return {
    described: {
      fingerprint: fingerprintOf(message),
      body: digest(body),
      format: message.format,
      queue: nameOf(options.queue ?? message.queue ?? message.guess) ?? "unnamed",
      queueGuessed: (options.queue ?? message.queue) === undefined,
      origin: nameOf(message.origin && withoutUrlPasswords(message.origin)),
      group: nameOf(message.group),
      messageId: nameOf(message.id),
      deadAt: message.time?.at ?? now,
      timeOf: message.time?.of ?? "sighting",
      reason,
      gist: reason && normalised(reason),
      brokerReason: message.brokerReason === undefined ? null : safe(message.brokerReason, KEPT.name),
      attempts: message.attempts ?? null,
      clues: cluesOf(headers, text, options.operationId),
      replayOf: toCount(toText(headers[MARKS.replayOf])) ?? null,
    },
    content: JSON.stringify({
      payload: text === null || omitted ? null : safe(text, KEPT.payload),
      bytes: size,
      cut: size > body.length || decoded.length > KEPT.payload,
      headers: shown,
      history: (message.history ?? [])
        .slice(-KEPT.tries)
        .map((each) => ({ ...each, error: safe(each.error, KEPT.name) })),
    } satisfies Content),
  };
}
