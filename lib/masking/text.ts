// The one masker of text, for spans and dead letters alike.
import { ClueMatcher } from "./clues";
import { base64, escapes, jsonStrings, type Search } from "./encodings";
import { isMasked } from "./replacements";
import type { MaskingRule, ReportSecret, SecretKind } from "./rule";
import { cards } from "./rules/cards";
import { commands } from "./rules/commands";
import { connectionStrings } from "./rules/connection-strings";
import { databaseErrors } from "./rules/database-errors";
import { emails } from "./rules/emails";
import { namedValues } from "./rules/named-values";
import { redisCommands, redisErrors } from "./rules/redis";
import { sql } from "./rules/sql";
import { introducedTokens, knownTokens, privateKeys } from "./rules/tokens";
import { urlPasswords, urlTokens } from "./rules/urls";

/** Where two rules find the very same text, the first one gives its kind. */
const RULES: MaskingRule[] = [
  urlPasswords,
  urlTokens,
  connectionStrings,
  namedValues,
  commands,
  sql,
  databaseErrors,
  redisCommands,
  redisErrors,
  knownTokens,
  privateKeys,
  introducedTokens,
  emails,
  cards,
];
/** How many encodings, one inside another, are undone. */
const MOST_ENCODINGS = 3;
/** Text with more secrets than this is masked as one from there on, which bounds the work and the growth. */
const MOST_SECRETS = 1000;
/** Replacing one secret can show where another starts, so text is searched again until nothing is left. */
const MOST_ROUNDS = 5;

export type Replace = (secret: string, kind: SecretKind) => string;

export function searchWith(rules: MaskingRule[], clues = new ClueMatcher(rules)): Search {
  return (text, report) => {
    const bits = clues.inText(text);
    if (bits === 0) return;
    const reportNew: ReportSecret = (start, end, kind) => isMasked(text, start, end) || report(start, end, kind);
    for (let at = 0; at < rules.length; at++) if (bits & (1 << at)) rules[at]?.find(text, reportNew);
  };
}

const withEncodings = (inner: Search): MaskingRule[] => [...RULES, escapes(inner), jsonStrings(inner), base64(inner)];
const CLUES = new ClueMatcher(withEncodings(() => {}));

const searchThrough = (encodings: number): Search =>
  searchWith(encodings === 0 ? RULES : withEncodings(searchThrough(encodings - 1)), CLUES);

/** A quick test, which is true for all text that holds a secret and for little else. */
export const mayHoldSecret = (bytes: Buffer, start: number, end: number): boolean =>
  CLUES.inBytes(bytes, start, end) !== 0;

export const findSecrets = searchThrough(MOST_ENCODINGS);
export const findEmailsAndCards = searchWith([emails, cards]);

interface Secret {
  start: number;
  end: number;
  kind: SecretKind;
}

/** In order, and with those that overlap joined. */
function secretsIn(text: string, search: Search): Secret[] {
  const found: Secret[] = [];
  let rest = text.length;
  search(text, (start, end, kind = "secret") => {
    if (isMasked(text, start, end)) return;
    if (found.length < MOST_SECRETS) found.push({ start, end, kind });
    else rest = Math.min(rest, start);
  });
  if (rest < text.length) found.push({ start: rest, end: text.length, kind: "secret" });
  const joined: Secret[] = [];
  for (const secret of found.sort((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (!last || secret.start >= last.end) joined.push(secret);
    // The end of a password and the host after it look like an email address, and the host must stay.
    else if (secret.kind !== "email" || text[last.end] !== "@") last.end = Math.max(last.end, secret.end);
  }
  return joined;
}

export const holdsSecret = (text: string): boolean => secretsIn(text, findSecrets).length > 0;

/** Replaces each secret in the text. Masking the result again changes nothing. */
export function maskText(text: string, replace: Replace, search = findSecrets): string {
  let masked = text;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const secrets = secretsIn(masked, search);
    if (secrets.length === 0) break;
    const source = masked;
    masked = secrets
      .map(
        ({ start, end, kind }, at) =>
          source.slice(secrets[at - 1]?.end ?? 0, start) + replace(source.slice(start, end), kind),
      )
      .join("");
    masked += source.slice(secrets.at(-1)?.end);
  }
  return masked;
}

/** For text that people read and nothing compares: each secret becomes a label such as `[email]`. */
export const withLabels = (text: string, search = findSecrets): string =>
  maskText(text, (_, kind) => `[${kind}]`, search);
