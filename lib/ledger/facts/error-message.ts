// Turns an error's message into a text that similar failures share.

const LONGEST = 200;

const STATUS_BEFORE =
  /(?:^|\b(?:status(?:[ _]?code)?|code|answered|returned|responded(?: with)?|received|got|http(?:\/[\d.]+)?|error|exception)[\s:=([]{0,3})$/i;
const STATUS_AFTER =
  /^\W{0,3}(?:bad |unauthori[sz]ed|forbidden|not found|conflict|gone|unprocessable|too many|internal server|service unavailable|gateway time|(?:client|server) error)/i;
/** A quoted word after one of these words names a part of the program. It is not a value, so it is kept. */
const NAMES_CODE =
  /(?:reading|setting|property|attribute|field|column|constraint|table|relation|method|function|class|keyerror:?)\s?$/i;

const isStatus = (word: string, at: number, text: string): boolean =>
  /^[45]\d\d$/.test(word) &&
  !/^\s?(?:ms|s|bytes)\b/.test(text.slice(at + 3)) &&
  (STATUS_BEFORE.test(text.slice(Math.max(0, at - 24), at)) || STATUS_AFTER.test(text.slice(at + 3)));

/** Returns an error's first line, with an ellipsis in place of everything that varies from one message to the next. */
export function normaliseReason(reason: string): string {
  const line = reason.trim().split(/\r?\n/, 1)[0] as string;
  return line
    .slice(0, 5 * LONGEST)
    .replace(/\[(?:email|card|secret|encoded)\]/g, "…")
    .replace(/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi, "…")
    .replace(/\b(\w+:\/\/[^\s/?]+)[/?]\S*/g, "$1/…")
    .replace(/\{.*\}|(?<==)\(.*\)|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:\d+ )?[A-Z][a-z]{2}\b/g, "…")
    .replace(/(?<!\w)(["'`])[^"'`]{0,200}\1/g, (quoted, _, at, text) =>
      NAMES_CODE.test(text.slice(0, at)) || text.startsWith(" object", at + quoted.length) ? quoted : "…",
    )
    .replace(/[\w$€£#]+(?:[-+/][\w]+)*=*/g, (word, at, text) => {
      const isId = /\d|^[a-z]{2,5}_[a-z]*[A-Z]\w{6,}$|^[a-f]{6,}$/.test(word);
      return isId && !isStatus(word, at, text) ? "…" : word;
    })
    .replace(/…(?:[\s.,:/_+-]{0,2}…)+|-…/g, "…")
    .replace(/\s+/g, " ")
    .slice(0, LONGEST);
}
