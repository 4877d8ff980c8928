import { type MaskingRule, MIXED_CASE } from "./rule";

const BYTES = 256;
const SPACE = 0x20;

/** Letters are compared without their case, every digit is "0", and all white space is " ". */
const folded = (byte: number): string =>
  byte > 0x7f ? "" : String.fromCharCode(byte).toLowerCase().replace(/\d/, "0").replace(/\s/, " ");

/** Bit 1 is set for a small letter and bit 0 for a capital, so that one shift finds a capital after a small letter. */
const CASES = Uint8Array.from({ length: BYTES }, (_, byte) =>
  byte >= 0x61 && byte <= 0x7a ? 2 : Number(byte >= 0x41 && byte <= 0x5a),
);

const scratch = Buffer.allocUnsafeSlow(16 * 1024);

/**
 * Says which rules have a clue in a text, in one pass over its bytes (the Aho-Corasick algorithm). Nearly all text has
 * none, and is then neither decoded nor matched against any pattern.
 */
export class ClueMatcher {
  /** By byte: its column in `#next`. Column 0 is for the bytes that are in no clue. */
  readonly #columns: Uint8Array;
  /** A state is the position of its row. */
  readonly #next: Int32Array;
  /** By state: a bit for each rule that has a clue which ends there. */
  readonly #found: Int32Array;
  readonly #mixedCase: number;

  constructor(rules: MaskingRule[]) {
    const clues = rules.flatMap((rule, at) =>
      rule.clues.flatMap((clue) => (clue === MIXED_CASE ? [] : { clue: clue.replace(/\d/g, "0"), bit: 1 << at })),
    );
    const letters = ["", ...new Set(clues.flatMap(({ clue }) => [...clue]))];
    this.#mixedCase = rules.reduce((bits, rule, at) => (rule.clues.includes(MIXED_CASE) ? bits | (1 << at) : bits), 0);
    this.#columns = Uint8Array.from({ length: BYTES }, (_, byte) => Math.max(0, letters.indexOf(folded(byte))));
    const width = letters.length;
    const next = new Int32Array(width * clues.reduce((states, { clue }) => states + clue.length, 1));
    const found = new Int32Array(next.length);
    let last = 0;
    for (const { clue, bit } of clues) {
      let state = 0;
      for (const letter of clue) {
        const cell = state + letters.indexOf(letter);
        next[cell] ||= ++last * width;
        state = next[cell] as number;
      }
      found[state] = (found[state] as number) | bit;
    }
    // Where a clue does not go on, a state behaves like its longest ending that starts another clue.
    const waiting: [state: number, ending: number][] = [[0, 0]];
    for (const [state, ending] of waiting) {
      found[state] = (found[state] as number) | (found[ending] as number);
      for (let column = 0; column < width; column++) {
        const fallback = state === 0 ? 0 : (next[ending + column] as number);
        if (next[state + column]) waiting.push([next[state + column] as number, fallback]);
        else next[state + column] = fallback;
      }
    }
    this.#next = next;
    this.#found = found;
  }

  /** Gives a bit for each rule. The start of the text counts as a space. */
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
