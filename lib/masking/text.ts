// Finds and replaces the secrets in a text. Spans and dead letters are both masked with these functions.
import { ClueMatcher } from "./clues";
import { createBase64Rule, createEscapesRule, createJsonStringsRule, type Search } from "./encodings";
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

/** If two rules find exactly the same text, the earlier rule decides the kind of secret. */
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
/** How many encodings, one inside another, are decoded. */
const MAX_ENCODINGS = 3;
/**
 * After this many secrets, the rest of the text is masked as one secret. This bounds both the work and the growth of
 * the text.
 */
const MAX_SECRETS = 1000;
/** Replacing one secret can reveal where another starts, so the text is searched again, up to this many times. */
const MAX_ROUNDS = 5;

export type Replace = (secret: string, kind: SecretKind) => string;

export function createSearch(rules: MaskingRule[], clues = new ClueMatcher(rules)): Search {
  return (text, report) => {
    const bits = clues.inText(text);
    if (bits === 0) return;
    const reportNew: ReportSecret = (start, end, kind) => isMasked(text, start, end) || report(start, end, kind);
    for (let at = 0; at < rules.length; at++) if (bits & (1 << at)) rules[at]?.find(text, reportNew);
  };
}

const withEncodings = (inner: Search): MaskingRule[] => [
  ...RULES,
  createEscapesRule(inner),
  createJsonStringsRule(inner),
  createBase64Rule(inner),
];
const CLUES = new ClueMatcher(withEncodings(() => {}));

const createNestedSearch = (encodings: number): Search =>
  createSearch(encodings === 0 ? RULES : withEncodings(createNestedSearch(encodings - 1)), CLUES);

/** A quick test on undecoded bytes. It is true for all text that holds a secret, and for little other text. */
export const mayHoldSecret = (bytes: Buffer, start: number, end: number): boolean =>
  CLUES.inBytes(bytes, start, end) !== 0;

export const findSecrets = createNestedSearch(MAX_ENCODINGS);
export const findEmailsAndCards = createSearch([emails, cards]);

interface Secret {
  start: number;
  end: number;
  kind: SecretKind;
}

/** Returns the secrets in order of position. Secrets that overlap are merged. */
function collectSecrets(text: string, search: Search): Secret[] {
  const found: Secret[] = [];
  let rest = text.length;
  search(text, (start, end, kind = "secret") => {
    if (isMasked(text, start, end)) return;
    if (found.length < MAX_SECRETS) found.push({ start, end, kind });
    else rest = Math.min(rest, start);
  });
  if (rest < text.length) found.push({ start: rest, end: text.length, kind: "secret" });
  const merged: Secret[] = [];
  for (const secret of found.sort((a, b) => a.start - b.start)) {
    const last = merged.at(-1);
    if (!last || secret.start >= last.end) merged.push(secret);
    // The end of a password and the host after it look like an email address. Do not merge those, so that the host is
    // kept.
    else if (secret.kind !== "email" || text[last.end] !== "@") last.end = Math.max(last.end, secret.end);
  }
  return merged;
}

export const holdsSecret = (text: string): boolean => collectSecrets(text, findSecrets).length > 0;

/** Replaces each secret in the text. Masking the result again changes nothing. */
export function maskText(text: string, replace: Replace, search = findSecrets): string {
  let masked = text;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const secrets = collectSecrets(masked, search);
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

/**
 * Replaces each secret with a label such as `[email]`. Use this for text that people read and that is never compared.
 */
export const maskWithLabels = (text: string, search = findSecrets): string =>
  maskText(text, (_, kind) => `[${kind}]`, search);
