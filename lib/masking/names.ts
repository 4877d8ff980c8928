/**
 * What the name of an attribute, a field, a header, a column or a flag says about its value.
 * - `password` (as in `db_password`): the value is secret, and may be a short word or contain spaces.
 * - `token` (as in `api_key`): the value is secret, and was made by a machine.
 * - `likely` (as in `app.credentials.db`): the name only contains a secret word, as names of classes and files also do.
 * - `parameter` (as in `code`): the name is common, and means a secret only in a query string.
 */
export type Secrecy = "password" | "token" | "likely" | "parameter" | "none";

/** Every name whose secrecy is not "none" contains one of these. */
export const NAME_STEMS = [
  ..."pass pw secret token key auth cookie sig cred jwt bearer sess sid code ticket assertion".split(" "),
  ..."csrf xsrf cvv cvc card ccn cc_n pin otp ssn psk hmac mnemonic saml".split(" "),
];

const MAX_NAME_LENGTH = 120;

// The patterns below match the result of `toWords`: lower-case words joined by "_", with the digits left out.
/** Endings that do not change what a name means, as in `password_hash` or `API_KEY_PROD`. */
const QUALIFIERS =
  /(?:_(?:val(?:ue)?|hash(?:ed)?|digest|confirm(?:ation)?|(?:plain)?text|plain|raw|b|base|pem|hex|data|str(?:ing)?|header|json|bytes|enc(?:rypted)?|old|new|current|sha|v|bin|prod(?:uction)?|staging|dev|test|live))+$/;
const PASSWORD = new RegExp(
  `(?:${[
    "pass_?(?:word|wd|phrase|code)s?|pwd|secrets?|(?:card|cc)_?(?:number|num|no)|security_?code",
    "(?:^|_|db|user|admin|root|smtp|store|key|require|ssh|sql|pg|redis)(?:pass|pw)",
    "(?:^|_)(?:(?:pin|t?otp|cv[vc])(?:_?code)?|ssn|psk|mnemonic)",
  ].join("|")})$`,
);
const KEY_OWNERS =
  "api|access|app|application|auth|priv|private|secret|subscription|account|sign|signing|encryption|decryption|crypto|cipher|" +
  "master|licen[cs]e|client|consumer|shared|session|ssh|hmac|aes|rsa|tls|ssl|gpg|pgp|jwt|admin|write|webhook|deploy|" +
  "functions|service|role|integration|storage|developer|stripe|openai|open_ai|anthropic|sendgrid|mailgun|twilio|aws";
const TOKEN = new RegExp(
  `(?:${[
    "token|authori[sz]ation|cookies?|signature|credentials?|jwt|bearer|(?:j|php)sess(?:ion)?id|connect_sid",
    "(?:access|refresh|auth|api|bearer)_?tokens|(?:^|_|basic|master|proxy)o?auth|(?:^|_)(?:creds|[cx]srf)",
    `(?:${KEY_OWNERS})_?keys?|access_?key_?id`,
    "(?:auth|authori[sz]ation|verification|recovery|reset|mfa|access)_?codes?|code_?verifier",
    "(?:client|saml|jwt)_?assertion|saml_?response",
  ].join("|")})$`,
);
/** Names that end like the name of a secret but hold an id, a count or a description, such as `idempotency_token`. */
const HARMLESS =
  /idempoten|(?:^|_)(?:(?:first|last|input|output|per|fencing|cancellation|unexpected)_?token|(?:method|function|code|type|error)_signature|(?:first|second|render|boarding)_pass)$|(?:^|_)(?:no|has|is|use|ask)_(?:password|secret|token|auth)$/;
/** An environment variable that ends in `_KEY` is a credential, unless it matches this, as `ROUTING_KEY` does. */
const PLAIN_KEY =
  /(?:^|_)(?:routing|partition|message|cache|primary|foreign|sort|range|hash|shard|object|s|public|business|group|lock|row|order|dedup\w*|unique|binding)_key$/;
const SECRET_WORD =
  /(?:^|_)(?:pass_?(?:word|wd|phrase)s?|secrets?|credentials?|cookies?|(?:api|private|access)_?keys?|(?:access|refresh|auth|api)_?token)(_.+)/;
/** One of these words after a secret word means that the value only describes the secret, as in `password.policy`. */
const DESCRIPTION =
  /_(?:ids?|names?|count|total|len(?:gth)?|size|type|kind|policy|file|path|dir|ur[li]|arn|ref|version|at|time\w*|date|ttl|age|ms|seconds|days|duration|status|state|result|outcome|errors?|exception|reason|source|provider|store|manager|method|mode|reset|change|valid\w*|expir\w*|rotat\w*|strength|score|attempts?|stdin|prefix|last|algorithm|scopes?|owner|user(?:name)?|region|service|domain|field|label|check|consent|flow|step|event|action|operation|queue|[a-z]{3,}ed)(?:_|$)/;
const PARAMETER = /^(?:key|sig|code|session|sid|ticket|hmac)$|(?:assertion|session_?id)$/;
const IDENTIFIER = /(?:^|_)(?:ids?|uid|offset|sequence|seq|timestamp|time|deadline|nanos|micros|ms|sku|ean|imei)$/;

/** For example, `oauth2.refreshToken` becomes `oauth_refresh_token`. */
const toWords = (name: string): string =>
  name
    .slice(-MAX_NAME_LENGTH)
    .replace(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, "_")
    .toLowerCase()
    .replace(/[^a-z]+/g, "_")
    .replace(/^_|_$/g, "");

function classifyUncached(name: string): Secrecy {
  const whole = toWords(name);
  const words = whole.replace(QUALIFIERS, "");
  if (HARMLESS.test(words)) return "none";
  if (PASSWORD.test(words)) return "password";
  if (TOKEN.test(words) || (/^[A-Z\d_]+_KEY$/.test(name.slice(name.lastIndexOf(".") + 1)) && !PLAIN_KEY.test(words)))
    return "token";
  if (PARAMETER.test(whole)) return "parameter";
  // `tokens` is a list of tokens or a count of them. `mayCount` lets a small number through.
  if (words === "tokens") return "likely";
  const rest = SECRET_WORD.exec(words)?.[1];
  return rest && !DESCRIPTION.test(rest) ? "likely" : "none";
}

const MAX_CACHED_NAMES = 10_000;
const cache = new Map<string, Secrecy>();

/** The style of the name does not matter: `dbPassword`, `DB_PASSWORD` and `db.password` give the same result. */
export function classifyName(name: string): Secrecy {
  if (name.length > MAX_NAME_LENGTH) return classifyUncached(name);
  let secrecy = cache.get(name);
  if (secrecy === undefined) {
    if (cache.size >= MAX_CACHED_NAMES) cache.clear();
    secrecy = classifyUncached(name);
    // A name is often a slice of a long text. The name is copied, because a slice would keep that whole text in memory.
    cache.set(Buffer.from(name).toString(), secrecy);
  }
  return secrecy;
}

export const isSecretName = (name: string): boolean => !["parameter", "none"].includes(classifyName(name));

/** Under a name such as `usage.token` or `secrets.pending`, a small number is a count. */
export const mayCount = (name: string): boolean =>
  classifyName(name) === "likely" || /(?:usage|prompt|completion|total|max|num|cached|llm)_token$/.test(toWords(name));

export const isCount = (value: string): boolean => /^\d{1,6}(?:\.\d+)?$/.test(value);

/**
 * Whether the name is that of an id or a time, such as `order_id`. One long number in ten has a valid card check digit
 * by chance, so a number under such a name is not treated as a card number.
 */
export const isIdOrTimeName = (name: string): boolean => !/card/i.test(name) && IDENTIFIER.test(toWords(name));
