// Recognises the text that replaces a secret, so that an export can be imported again without being masked twice.

export const REPLACEMENT = /masked-[\da-f]{16}|\[(?:secret|email|card|encoded)\]/;
const LONGEST_REPLACEMENT = "masked-".length + 16;

/** Whether this part of the text is empty, or lies within one replacement. */
export function isMasked(text: string, start: number, end: number): boolean {
  if (end <= start) return true;
  if (end - start > LONGEST_REPLACEMENT) return false;
  for (let from = Math.max(0, end - LONGEST_REPLACEMENT); from <= start; from++) {
    const match =
      text[from] === "m" || text[from] === "[" ? REPLACEMENT.exec(text.slice(from, from + LONGEST_REPLACEMENT)) : null;
    if (match?.index === 0 && end <= from + match[0].length) return true;
  }
  return false;
}

export const isReplacement = (text: string): boolean => isMasked(text, 0, text.length);
