import { forEachMatch, joinPatterns, type MaskingRule, textBefore } from "../rule";

/** Captures the address after "://", up to white space, the next URL or the end of a JSON string. */
const AFTER_SCHEME = /:\/\/((?:(?!:\/\/)(?!"[,:}\]])\S){1,2048})/g;
/** Matches the user and password in `postgres://app:two words@db/shop`. */
const PASSWORD_WITH_SPACES =
  /:\/\/([\w.-]{1,64}:(?!\d{1,5}\b)[^\s@/]{1,64}(?: [^\s@/]{1,64}){1,3})(?=@[\w-]{1,64}[:/.])/g;
const WEB_SCHEME = /(?:https?|wss?)$/i;
const PORT = /^[^:]*:\d{1,5}(?:[/?;,]|$)/;
/** Matches an "@" that is clearly followed by a host. Any later "@" is then in the path or the query. */
const BEFORE_HOST =
  /@(?:(?:[\w-]+(?:\.[\w-]+)+(?::\d+)?|[\w-]+:\d+|localhost)(?:[/?#]|$)|[\w-]+\/(?:@|[\w.-]+\/[\w@]|[\w.-]*\?\w+=))/;

/**
 * `name:123/abc@…` may be a host, a port and a path. Returns true if it may instead be a user and a password that
 * starts with digits.
 */
const mayBePasswordWithDigits = (address: string, isWeb: boolean): boolean =>
  isWeb ? /^[^/.]*\/[^/@?]+@(?:[\w.-]+:\d|[A-Za-z][\w-]*\/)/.test(address) : !/^[^:]*[.,]|^[^@]*=|@sha\d/.test(address);

/**
 * Returns the position of the "@" that ends the user and password, or -1. A password that was not escaped may contain
 * "/", "?", "#" and "@".
 */
function findUserInfoEnd(address: string, isWeb: boolean): number {
  const authority = /^[^/?#]*/.exec(address)?.[0] as string;
  const end = authority.lastIndexOf("@");
  // JDBC puts its settings straight after the host, and a user's name there may have an "@".
  if (/^[^:;@]*(?::\d{1,5})?;[\w ]+=/.test(authority)) return -1;
  if (!/^[^:[]*:/.test(authority)) return end;
  if (end < 0 && PORT.test(address) && !mayBePasswordWithDigits(address, isWeb)) return -1;
  const host = isWeb ? address.search(BEFORE_HOST) : -1;
  if (host >= 0) return host;
  // An "@" in a parameter is not the one that comes before the host.
  const first = address.indexOf("@");
  const parameters = address.slice(Math.max(first, end)).search(/[?;][\w.-]{1,64}=/);
  return first < 0 || parameters < 0
    ? address.lastIndexOf("@")
    : address.lastIndexOf("@", Math.max(first, end) + parameters);
}

export const urlPasswords: MaskingRule = {
  clues: ["@"],
  find(text, report) {
    forEachMatch(text, AFTER_SCHEME, ({ index, 1: address = "" }) => {
      const end = address.includes("@") ? findUserInfoEnd(address, WEB_SCHEME.test(textBefore(text, index, 5))) : -1;
      if (end > 0) report(index + 3, index + 3 + end);
    });
    forEachMatch(text, PASSWORD_WITH_SPACES, ({ index }, end) => report(index + 3, end));
  },
};

/** Each pattern captures a secret in a URL's path. Most do not need the host, because `url.path` has no host. */
const PATHS = [
  // Slack
  /\/(?:services|workflows|triggers|actions|commands)\/(?:T[A-Z\d]{1,20}\/[A-Z\d]{1,24}|t\d[a-z\d]{6,12}\/b[a-z\d]{7,12})\/([\w/-]+)/,
  /hooks\.slack(?:-gov)?\.com\/\w{1,20}\/\w{1,24}\/\w{1,24}\/([\w/-]+)/,
  // Telegram
  /\/bot(\d{1,20}:[\w-]+)/,
  // Discord, Zapier, Microsoft Teams and Lark
  /\/api(?:\/v\d{1,2})?\/webhooks\/\d{5,24}\/([\w-]{12}[\w-]*)/,
  /\/hooks\/catch\/\d{1,20}\/([\w-]+)/,
  /\/IncomingWebhook\/([\w/-]+)/,
  /\/bot\/v\d\/hook\/([\w-]+)/,
  // PagerDuty, Infura and Alchemy
  /\/integration\/([\da-z]{32})(?=\/enqueue)/,
  /\.(?:infura\.io|alchemy\.com)(?:\/ws)?\/v\d\/([\w-]+)/,
  // Any other webhook, unless what follows looks like an id or a word.
  /\/(?:web)?hooks?\/(?:[\w-]{1,40}\/){0,2}?(?![\da-f]{1,64}\b)(?=[A-Za-z]{0,64}\d)([A-Za-z\d]{20}[\w-]*)/,
  // Links that sign someone in, and APIs that take their key in the path.
  /\/(?:(?:access[-_]?)?token|(?:api[-_]?|with\/)key|secret|reset[-_]?password|password[-_/]?reset|magic[-_]?link|verify[-_]?email)\/(?=[a-z_-]{0,64}[\dA-Z])([\w-]{16}[\w.~-]*)/,
];
const PATH = joinPatterns(PATHS, "g");

export const urlTokens: MaskingRule = {
  clues: [
    "/services/t",
    "/workflows/t",
    "/triggers/t",
    "/actions/t",
    "/commands/t",
    "hook",
    "/bot",
    "/integration/",
    ".infura.",
    ".alchemy.",
    "token/",
    "key/",
    "secret/",
    "password",
    "magic",
    "verify",
  ],
  find(text, report) {
    forEachMatch(text, PATH, (match, end) => report(end - (match.slice(1).find(Boolean) as string).length, end));
  },
};
