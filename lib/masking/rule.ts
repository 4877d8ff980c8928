export type SecretKind = "secret" | "email" | "card" | "encoded";

/** Says that the text from `start` up to `end` must not be stored. The kind is "secret" unless it is given. */
export type ReportSecret = (start: number, end: number, kind?: SecretKind) => void;

/** The clue of a small letter with a capital straight after it. */
export const MIXED_CASE = Symbol("mixed case");

/**
 * One way in which secrets appear in text. The text comes from any sender, so a rule must take linear time: each
 * repetition in its patterns is bounded, or the search goes on from where that repetition ended.
 */
export interface MaskingRule {
  /** `find` is run only on text that has one of these. They are in lower case, and a digit stands for any digit. */
  clues: (string | typeof MIXED_CASE)[];
  find(text: string, report: ReportSecret): void;
}

/** Calls `visit` for each match of a global pattern. It may give the position from which the search goes on. */
export function eachMatch(
  text: string,
  pattern: RegExp,
  visit: (match: RegExpExecArray, end: number) => unknown,
): void {
  for (let from = 0; ; ) {
    pattern.lastIndex = from;
    const match = pattern.exec(text);
    if (!match) return;
    const end = pattern.lastIndex;
    const next = visit(match, end);
    from = typeof next === "number" ? Math.max(next, end) : end;
  }
}

/** The match of a sticky pattern at `at`, or the next match of a global one. */
export function matchFrom(text: string, pattern: RegExp, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** The last `length` characters before `at`. */
export const before = (text: string, at: number, length: number): string => text.slice(Math.max(0, at - length), at);

export const joinPatterns = (patterns: RegExp[], flags: string): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), flags);
