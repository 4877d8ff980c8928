import { type MaskingRule, MIXED_CASE } from "./rule";

const BYTES = 256;
const SPACE = 0x20;

/** Normalises a byte for matching: a letter becomes lower case, a digit becomes "0", and white space becomes " ". */
const normaliseByte = (byte: number): string =>
  byte > 0x7f ? "" : String.fromCharCode(byte).toLowerCase().replace(/\d/, "0").replace(/\s/, " ");

/**
 * Bit 1 is set for a lower-case letter and bit 0 for a capital, so that one shift finds a capital after a lower-case
 * letter.
 */
const CASES = Uint8Array.from({ length: BYTES }, (_, byte) =>
  byte >= 0x61 && byte <= 0x7a ? 2 : Number(byte >= 0x41 && byte <= 0x5a),
);

const scratch = Buffer.allocUnsafeSlow(16 * 1024);

/**
 * Finds which rules have a clue in a text, in one pass over its bytes (the Aho-Corasick algorithm). A clue is a short
 * string, such as "passw", without which the rule cannot match. Nearly all text has no clue, and such text is neither
 * decoded nor matched against any pattern.
 */
export class ClueMatcher {
  /** The column in `#next` for each byte. Column 0 is for the bytes that are in no clue. */
  readonly #columns: Uint8Array;
  /** The transition table, with one row for each state. A state is the position at which its row starts. */
  readonly #next: Int32Array;
  /** For each state, one bit for each rule that has a clue which ends in that state. */
  readonly #found: Int32Array;
  readonly #mixedCase: number;

  constructor(rules: MaskingRule[]) {
    const clues = rules.flatMap((rule, at) =>
      rule.clues.flatMap((clue) => (clue === MIXED_CASE ? [] : { clue: clue.replace(/\d/g, "0"), bit: 1 << at })),
    );
    const alphabet = ["", ...new Set(clues.flatMap(({ clue }) => [...clue]))];
    this.#mixedCase = rules.reduce((bits, rule, at) => (rule.clues.includes(MIXED_CASE) ? bits | (1 << at) : bits), 0);
    this.#columns = Uint8Array.from({ length: BYTES }, (_, byte) => Math.max(0, alphabet.indexOf(normaliseByte(byte))));
    const width = alphabet.length;
    const next = new Int32Array(width * clues.reduce((states, { clue }) => states + clue.length, 1));
    const found = new Int32Array(next.length);
    let last = 0;
    for (const { clue, bit } of clues) {
      let state = 0;
      for (const character of clue) {
        const transition = state + alphabet.indexOf(character);
        next[transition] ||= ++last * width;
        state = next[transition] as number;
      }
      found[state] = (found[state] as number) | bit;
    }
    // Add the failure transitions, breadth first. Where no clue continues, a state behaves like its longest suffix that
    // starts another clue.
    const queue: [state: number, suffix: number][] = [[0, 0]];
    for (const [state, suffix] of queue) {
      found[state] = (found[state] as number) | (found[suffix] as number);
      for (let column = 0; column < width; column++) {
        const fallback = state === 0 ? 0 : (next[suffix + column] as number);
        if (next[state + column]) queue.push([next[state + column] as number, fallback]);
        else next[state + column] = fallback;
      }
    }
    this.#next = next;
    this.#found = found;
  }

  /**
   * Returns a bit mask, in which bit `n` is set if rule `n` has a clue in the text. The start of the text counts as a
   * space.
   */
  inBytes(bytes: Uint8Array, start: number, end: number): number {
    const columns = this.#columns;
    const next = this.#next;
    const found = this.#found;
    let state = next[columns[SPACE] as number] as number;
    let bits = 0;
    let lastCase = 0;
    let mixed = 0;
    for (let at = start; at < end; at++) {
      const byte = bytes[at] as number;
      const letterCase = CASES[byte] as number;
      state = next[state + (columns[byte] as number)] as number;
      bits |= found[state] as number;
      mixed |= (lastCase >> 1) & letterCase;
      lastCase = letterCase;
    }
    return mixed ? bits | this.#mixedCase : bits;
  }

  inText(text: string): number {
    if (3 * text.length <= scratch.length) return this.inBytes(scratch, 0, scratch.write(text));
    const bytes = Buffer.from(text);
    return this.inBytes(bytes, 0, bytes.length);
  }
}
