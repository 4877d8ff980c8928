// Turns an error's message into a text that similar failures share.
import { namesFailure } from "./error-codes";

const LONGEST = 200;

/** A quoted word after one of these words names a part of the program. It is not a value, so it is kept. */
const NAMES_CODE =
  /(?:reading|setting|property|attribute|field|column|constraint|table|relation|method|function|class|keyerror:?)\s?$/i;

/** The fields in which a JSON answer says what went wrong. */
const ERROR_FIELD =
  /"(?:error(?:_?(?:code|type|message))?|code|message|reason)"\s*:\s*(?:"([^"\\]{1,200})"|(\d{1,5})\b)/gi;

/** Python writes the error last, after a first line that is the same for every error. */
function findErrorLine(reason: string): string {
  const [first = "", ...rest] = reason.trim().split(/\r?\n/);
  return (first.startsWith("Traceback (") && rest.findLast((line) => /^[\w.]+(?::|$)/.test(line))) || first;
}

const summariseJson = (json: string): string =>
  Array.from(json.matchAll(ERROR_FIELD), ([, text, code]) => text ?? `code ${code}`).join(", ") || "…";

/** Returns an error's first line, with an ellipsis in place of everything that varies from one message to the next. */
export function normaliseReason(reason: string): string {
  return findErrorLine(reason)
    .slice(0, 5 * LONGEST)
    .replace(/\[(?:email|card|secret|encoded)\]/g, "…")
    .replace(/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi, "…")
    .replace(/(?<=^|: |- |\d )\{.*\}/, summariseJson)
    .replace(/\b(\w+:\/\/[^\s/?]+)[/?]\S*/g, "$1/…")
    .replace(/\{.*\}|(?<==)\(.*\)|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:\d+ )?[A-Z][a-z]{2}\b/g, "…")
    .replace(/(?<!\w)(["'`])[^"'`]{0,200}\1/g, (quoted, _, at, text) =>
      NAMES_CODE.test(text.slice(0, at)) || text.startsWith(" object", at + quoted.length) ? quoted : "…",
    )
    .replace(/[\w$€£#]+(?:[-+/][\w]+)*=*/g, (word, at, text) => {
      const isId = /\d|^[a-z]{2,5}_[a-z]*[A-Z]\w{6,}$|^[a-f]{6,}$/.test(word);
      return isId && !namesFailure(word, at, text) ? "…" : word;
    })
    .replace(/…(?:[\s.,:/_+-]{0,2}…)+|-…/g, "…")
    .replace(/\s+/g, " ")
    .slice(0, LONGEST);
}
