// Finds secrets that can be recognised by their own form, or by the word before them.
import { forEachMatch, joinPatterns, type MaskingRule } from "../rule";
import { isPlaceholder, readQuoted, readUnquoted } from "../values";

/** Each entry has its clues, separated by spaces, and then its pattern. */
const FORMS: [clues: string, pattern: RegExp][] = [
  // JSON Web Tokens, signed or encrypted
  ["eyj", /(?<![\w-])eyJ[\w-]{8}[\w-]*\.[\w.-]*[\w-]/],
  // Stripe, OpenAI, Anthropic, and others that follow them
  ["k_live k_test whsec_", /\b(?:[spr]k_(?:live|test)|whsec)_[\w-]{6}[\w-]*/],
  ["sk- tok_", /\b(?:sk-(?:proj|ant|svcacct)-|tok_)[\w-]{12}[\w-]*/],
  [
    "sk_ rk_ rk- tok- token_ token-",
    /\b(?:[sr]k|tok|token)[_-](?:[a-z\d]{2,8}[_-]){0,2}(?=[a-z]{0,64}[A-Z\d]|[a-z]{20})[A-Za-z\d]{12}[\w-]*/,
  ],
  // GitHub and GitLab
  ["ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", /\b(?:gh[pousr]|github_pat)_[\w-]{10}[\w-]*/],
  ["glpat- glrt- gldt- glptt-", /\bgl(?:pat|rt|dt|ptt)-[\w-]{10}[\w-]*/],
  // Slack and Telegram
  ["xox xapp-", /\b(?:xox[a-z]|xapp)-[\w-]{10}[\w-]*/],
  ["0:aa", /:AA(?<=\d{6}:AA)[\w-]{30}[\w-]*/],
  // Shopify, Square, DigitalOcean and Grafana
  ["shpat_ shpss_ shpca_ shppa_ sq0", /\b(?:shp(?:at|ss|ca|pa)_|sq0(?:atp|csp)-)[\w-]{10}[\w-]*/],
  ["_v1_ glsa_ glc_", /\b(?:do[opr]_v1|glsa|glc)_[\w-]{16}[\w-]*/],
  // npm, PyPI, Hugging Face, Groq and Databricks
  ["npm_ pypi- hf_ gsk_ dapi", /\b(?:npm_|pypi-(?=Ag)|hf_|gsk_|dapi)[A-Za-z\d]{24}[\w-]*/],
  // AWS and Google
  ["akia asia", /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/],
  ["aiza gocspx- ya29.", /\b(?:AIza[\w-]{14}|GOCSPX-|ya29\.)[\w-]{16}[\w.-]*/],
  // SendGrid and Vault
  ["sg. hvs. hvb. hvr.", /\b(?:SG\.[\w-]{16,64}|hv[sbr])\.[\w-]{16}[\w-]*/],
  // Goodput's own
  ["goodput_", /\bgoodput_(?=[a-z\d_-]{0,31}[A-Z])[\w-]{32}/],
  // Password hashes, which can be attacked offline
  [
    "$2a$ $2b$ $2x$ $2y$ $argon $scrypt $pbkdf",
    /\$(?:2[abxy]\$\d\d|argon2(?:id?|d)|scrypt|pbkdf2[\w-]{0,8})\$[\w./+=,$]{20}[\w./+=,$]*/,
  ],
];
const TOKEN = joinPatterns(
  FORMS.map(([, pattern]) => pattern),
  "g",
);

export const knownTokens: MaskingRule = {
  clues: FORMS.flatMap(([clues]) => clues.split(" ")),
  find: (text, report) => forEachMatch(text, TOKEN, ({ index }, end) => report(index, end)),
};

const PRIVATE_KEY = /-----BEGIN[ +][A-Z\d +]{0,20}PRIVATE[ +]KEY(?: BLOCK)?-----/gi;

export const privateKeys: MaskingRule = {
  clues: ["-----begin"],
  find(text, report) {
    forEachMatch(text, PRIVATE_KEY, ({ index }, from) => {
      const last = text.indexOf("-----", from);
      const end =
        last < 0 ? text.length : last + (/^-+END[A-Z\d +]*-+/i.exec(text.slice(last, last + 60))?.[0].length ?? 0);
      report(index, end);
      return end;
    });
  },
};

const INTRODUCTION =
  /(bearer|basic|token|(?:api|access|secret)[ _-]?key|_secret|passw(?:or)?d|passphrase)(?: is| was)?[ +]/gi;

function isCredential(word: string, value: string): boolean {
  if (word === "basic") return /^[ -~]+:[ -~]*$/.test(Buffer.from(value, "base64").toString("latin1"));
  if (word === "bearer")
    return /^[\w.~+/=|:%-]{6,}$/.test(value) && !/^[A-Za-z][a-z]{0,14}[.:]?$|^\w+=[^=]/.test(value);
  if (!/\d/.test(value) || /^\w+[(=][^=]|^[(/$]|^\d{4}-\d\d-/.test(value)) return false;
  return word.startsWith("pass") ? value.length >= 6 : /^[\w.~+/-]{8,}=*$/.test(value);
}

/**
 * The rule for text such as "Bearer X" and "with password X". If X is a plain word, it is part of a sentence and is
 * kept.
 */
export const introducedTokens: MaskingRule = {
  clues: ["bearer", "basic", "token", "key", "_secret", "passw", "passphrase"],
  find(text, report) {
    forEachMatch(text, INTRODUCTION, ({ index, 1: introduction = "" }, at) => {
      const word = introduction.toLowerCase();
      const quoted = readQuoted(text, at);
      // This quote closes a string that ends with the word, as in 'wrong password '.
      if (quoted && /[\s,)]/.test(text[quoted.start] ?? " ")) return at;
      const value = quoted ?? readUnquoted(text, at);
      const end = !quoted && /[.:]/.test(text[value.end - 1] as string) ? value.end - 1 : value.end;
      const secret = text.slice(value.start, Math.min(end, value.start + 256));
      const isQuotedPassword = quoted !== undefined && word.startsWith("pass") && !/[_.]/.test(text[index - 1] ?? "");
      if (!isPlaceholder(secret) && (isQuotedPassword || isCredential(word, secret))) report(value.start, end);
      // The next word may introduce a secret itself, as in "bad token Bearer X".
      else if (/^[a-z]{1,10}$/i.test(secret)) return at;
      return value.next;
    });
  },
};
