export type SecretKind = "secret" | "email" | "card" | "encoded";

/** Reports that the text from `start` up to `end` must not be stored. The kind defaults to "secret". */
export type ReportSecret = (start: number, end: number, kind?: SecretKind) => void;

/** A special clue, which matches a lower-case letter that is followed by a capital. */
export const MIXED_CASE = Symbol("mixed case");

/**
 * One way in which secrets appear in text. The text can come from any sender, so a rule must take linear time. Each
 * repetition in its patterns must be bounded, or the search must continue from where that repetition ended.
 */
export interface MaskingRule {
  /**
   * `find` runs only on text that contains one of these strings. Write them in lower case. A digit stands for any
   * digit.
   */
  clues: (string | typeof MIXED_CASE)[];
  find(text: string, report: ReportSecret): void;
}

/**
 * Calls `visit` for each match of a global pattern. `visit` may return the position from which the search continues.
 */
export function forEachMatch(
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

/** Returns the match of a sticky pattern at `at`, or the next match of a global pattern from `at`. */
export function matchFrom(text: string, pattern: RegExp, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Returns the last `length` characters before `at`. */
export const textBefore = (text: string, at: number, length: number): string =>
  text.slice(Math.max(0, at - length), at);

export const joinPatterns = (patterns: RegExp[], flags: string): RegExp =>
  new RegExp(patterns.map(({ source }) => source).join("|"), flags);
