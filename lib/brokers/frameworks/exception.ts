// Writes the exception in a framework's headers as one reason.
import { toText } from "../message";

/** The words that a framework puts before the handler's own error. */
const WRAPPER = new RegExp(
  `^(?:(?:${[
    "Listener (?:method '.*?' threw exception|failed)",
    "error occurred (?:in message handler|during processing message in '\\w+') \\[.*?\\](?=;|,|$)",
    "Exception thrown while invoking \\S+ args\\]",
    "Tolerance exceeded in error handler",
  ].join("|")});?\\s*(?:nested exception is )?)+`,
  "s",
);
/** Spring Messaging appends the whole message, with all its headers. */
const FAILED_MESSAGE = /, failedMessage=\w*Message \[.*/s;

const shortenType = (type: string): string => type.replace(/[`[].*/, "").replace(/^.*\./, "");

function findRootCause(stackTrace: string): string | undefined {
  const line = stackTrace.match(/(?<=^Caused by: ).*/gm)?.at(-1) ?? /^[\w.$]+(?:: .*|$)/m.exec(stackTrace)?.[0];
  return line?.replace(/^[\w.$]+/, shortenType);
}

/** Uses the root cause in the stack trace if the message is missing, or only says that the handler failed. */
export function describeException(type: unknown, message: unknown, stackTrace?: unknown): string | undefined {
  const text = toText(message)?.replace(FAILED_MESSAGE, "").replace(WRAPPER, "");
  const name = shortenType(toText(type) ?? "");
  if (!text || text === "null") return findRootCause(toText(stackTrace) ?? "") ?? (name || toText(message));
  return text.includes(name) ? text : `${name}: ${text}`;
}
