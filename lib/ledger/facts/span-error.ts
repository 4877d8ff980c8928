// Reads the error that a span records, and gives it a short name.

import { LIBRARIES } from "../libraries";
import type { ErrorPattern } from "../libraries/library";
import type { AttributeReader } from "./attribute-reader";
import { normaliseReason } from "./error-message";

const ERROR_CLASSES = ["skipped", "benign", "failed", "refused", "unsent", "gaveUp"] as const;

const KNOWN_ERRORS = ERROR_CLASSES.flatMap((means) =>
  LIBRARIES.flatMap((library): ErrorPattern[] => library[means] ?? []).map((pattern) => ({ ...pattern, means })),
);

const WRAPPERS = new Set(LIBRARIES.flatMap(({ wrappers = [] }) => wrappers));

export interface SpanError {
  name: string;
  /** The list that the error is in, in a library's table. It is undefined for an error that no library describes. */
  means: (typeof ERROR_CLASSES)[number] | undefined;
  timeout: boolean;
}

/** These types say only that something went wrong. Micrometer writes "none" when nothing was thrown. */
const VAGUE_TYPE = /^(?:error|exception|none|_OTHER|errorString|(?:wrap|join|op)Errors?|fundamental|withStack|)$/i;
/** pgx, node-postgres and the MySQL driver for Go write the database's code into the message. */
const CODE_IN_MESSAGE = /\((?:SQLSTATE|code:) (\d[\dA-Z]{4})\)|^Error (\d{4})\b/;
const LONGEST_NAME = 60;

const shortenType = (type: string): string => type.replace(/[`<].*/, "").replace(/^.*[.$:]/, "");

const readMessages = (reader: AttributeReader): string[] => [
  reader.span.statusMessage,
  reader.text("error.message") ?? "",
  ...reader.withEvents("exception.message"),
];

/** A database's own code comes first, because it says more than the type of the driver's exception. */
function readTypes(reader: AttributeReader, messages: string[]): string[] {
  const codes = messages.flatMap((message) => CODE_IN_MESSAGE.exec(message)?.slice(1).find(Boolean) ?? []);
  const stated = [reader.text("db.response.status_code"), ...codes, reader.text("error.type")];
  return [...stated.filter((type) => type !== null), ...reader.withEvents("exception.type")].map(shortenType);
}

function nameError(types: string[], messages: string[]): string {
  const type = types.find((each) => !VAGUE_TYPE.test(each));
  // fetch reports the code of a DOMException in place of its name.
  if (type) return type === "23" ? "TimeoutError" : type;
  const message = normaliseReason(messages.find(Boolean) ?? "");
  if (!/\p{L}/u.test(message)) return "error";
  return message.length > LONGEST_NAME ? `${message.slice(0, LONGEST_NAME).toWellFormed().trimEnd()}…` : message;
}

/** Of an exception that only wraps another, the cause that a library describes is named, or else the root cause. */
function nameCause(types: string[], causes: string[], known: ErrorPattern | undefined): string | undefined {
  if (!types.some((type) => WRAPPERS.has(type))) return undefined;
  return causes.find((cause) => known?.types?.includes(cause)) ?? causes.at(-1);
}

/** `types` and `messages` describe one error, or one error together with its causes. */
const findKnownError = (spanName: string, types: string[], messages: string[], among = KNOWN_ERRORS) =>
  among.find(
    (pattern) =>
      (pattern.spanName?.test(spanName) ?? true) &&
      (pattern.types?.some((type) => types.includes(type)) ?? true) &&
      messages.some((text) => pattern.message?.test(text) ?? true),
  );

const isTimeoutType = (type: string): boolean => /time_?out/i.test(type);

/**
 * A time limit around several tries can give the last failure as its cause. That failure says nothing about the other
 * tries. So this function says whether the span's own error is a timeout or a lost connection, whatever its causes are.
 */
function gaveUpItself(spanName: string, types: string[], messages: string[]): boolean {
  if (types.some((type) => WRAPPERS.has(type))) return false;
  const known = findKnownError(spanName, types, messages);
  return known ? known.means === "gaveUp" : types.some(isTimeoutType);
}

export function readError(reader: AttributeReader): SpanError {
  const { name, events } = reader.span;
  const ownMessages = readMessages(reader);
  const ownTypes = readTypes(reader, ownMessages);
  const causes = reader.listCauses();
  const causeTypes = causes.map((cause) => shortenType(cause.replace(/: .*/, "")));
  const [types, messages] = [ownTypes.concat(causeTypes), ownMessages.concat(causes)];
  // One harmless error does not excuse a span that records several.
  const isAlone = causes.length === 0 && events.filter((event) => event.name === "exception").length <= 1;
  const mayHaveSent = causes.length > 0 && gaveUpItself(name, ownTypes, ownMessages);
  const possible = KNOWN_ERRORS.filter(({ means }) => {
    if (means === "skipped" || means === "benign") return isAlone;
    return !(mayHaveSent && (means === "unsent" || means === "refused"));
  });
  const known = findKnownError(name, types, messages, possible);
  return {
    name: known?.name ?? nameCause(ownTypes, causeTypes, known) ?? nameError(ownTypes, ownMessages),
    means: known?.means ?? (types.some(isTimeoutType) ? "gaveUp" : undefined),
    timeout: known?.timeout === true,
  };
}
