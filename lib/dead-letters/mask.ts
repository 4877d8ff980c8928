import { isUtf8 } from "node:buffer";
import { withoutCredentials } from "../spans/mask";

// Every quantifier is bounded, or follows a literal or a boundary, so that matching stays linear in the text.
const EMAIL =
  /(?<![\p{L}\d._%+'-])[\p{L}\d._%+'-]{1,64}(?:@|%40|\\u0040)[\p{L}\d-]{1,63}(?:\.[\p{L}\d-]{1,63}){0,8}\.\p{L}{2,24}/gu;
const DIGITS = /(?<![a-z\d])\d(?:[ .-]?\d){12,}(?![a-z\d])/gi;
const TOKEN = new RegExp(
  [
    /\beyJ[\w-]{8,}\.[\w-]+\.?[\w-]*/,
    /\b(?:tok|token|[spr]k|whsec|gh[pousr]|github_pat|glpat|xox[abprs]|npm)[_-][\w-]{12,}/,
    /\b(?:AKIA|ASIA)[A-Z\d]{16}\b|\bAIza[\w-]{35}/,
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]+/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);
/** What follows one of these words is a token if it is long, or has a digit. */
const NAMED_TOKEN = /\b(bearer(?= [\w.~+/-]{12})|(?:bearer|basic|token:?)(?= [\w.~+/-]{0,64}[\d=])) [\w.~+/-]{8,}=*/gi;
const SECRET_NAME =
  "passw(?:or)?d|secret|token|authorization|cookie|signature|credentials?|(?:api|access|private|secret)[_-]?key|cv[vc]2?|card[_-]?(?:number|no)";
/** A field with such a name, in JSON that may itself be inside a string, in XML, or in a language's own notation. */
const SECRET_FIELD = new RegExp(
  `((?:${SECRET_NAME})(?:\\\\{0,3}["']?\\s{0,4}(?:=>|[:=])\\s{0,4}(?:\\\\{0,3}["']|(?=\\d))|>))((?:[^"'\\\\<,}\\n]|(?<!\\d)[,}]|\\\\[^"'\\\\])+)`,
  "gi",
);
const SECRET_HEADER = new RegExp(`(?:${SECRET_NAME})$`, "i");
/** A traceparent, or a word too short to be anything. */
const PLAIN_HEADER = /^(?:00-[\da-f]{32}-[\da-f]{16}-0\d|[\w./-]{0,12})$/;
const BASE64 = /[\w+/-]{20,}={0,2}/g;
const HIDDEN = "[secret]";

function passesLuhn(digits: string): boolean {
  let total = 0;
  for (let at = 0; at < digits.length; at++) {
    const digit = Number(digits[digits.length - 1 - at]) * (1 + (at % 2));
    total += digit > 9 ? digit - 9 : digit;
  }
  return total % 10 === 0;
}

/** A card may have other numbers beside it, such as its expiry, so every run of the groups is tried. */
function holdsCard(text: string): boolean {
  const groups = text.split(/\D/);
  return groups.some((_, from) => {
    let digits = "";
    for (let to = from; to < groups.length && digits.length < 19; to++) {
      digits += groups[to];
      if (/^[2-6]\d{12,18}$/.test(digits) && passesLuhn(digits)) return true;
    }
    return false;
  });
}

export const withoutEmails = (text: string): string =>
  /@|%40|u0040/.test(text) ? text.replace(EMAIL, "[email]") : text;

/** One search for the words that the next three patterns need is quicker than running them all. */
const TELLTALE =
  /eyJ|[_-][\w-]{12}|AKIA|ASIA|AIza|-----|bearer|basic|tok|passw|secret|auth|cookie|sign|cred|key|cv[vc]|card[_-]?n/i;

function plain(text: string): string {
  const bare = withoutEmails(withoutCredentials(text, () => HIDDEN));
  const tokenless = TELLTALE.test(bare)
    ? bare.replace(TOKEN, HIDDEN).replace(NAMED_TOKEN, `$1 ${HIDDEN}`).replace(SECRET_FIELD, `$1${HIDDEN}`)
    : bare;
  return tokenless.replace(DIGITS, (digits) => (holdsCard(digits) ? "[card]" : digits));
}

function hidesSomething(encoded: string): boolean {
  // Ids are hex, and base64 of any length is not.
  if (!/[^\da-f-]/.test(encoded)) return false;
  const bytes = Buffer.from(encoded, "base64");
  // What is compressed cannot be looked into.
  if (encoded.startsWith("H4sI") || encoded.startsWith("eJ")) return encoded.length > 40;
  if (bytes.length < 64 && !isUtf8(bytes)) return false;
  const text = bytes.toString("latin1");
  return masked(text) !== text;
}

/** Text with its emails, card numbers and tokens taken out, even where they are in base64. */
export const masked = (text: string): string =>
  plain(text).replace(BASE64, (encoded) => (hidesSomething(encoded) ? "[encoded]" : encoded));

export const maskedHeader = (name: string, value: string): string =>
  SECRET_HEADER.test(name) ? HIDDEN : PLAIN_HEADER.test(value) ? value : masked(value);
