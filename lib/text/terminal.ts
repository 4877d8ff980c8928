/** Replaces control characters, because those in a span's text must not reach the terminal. */
export const toPrintable = (text: string): string => text.replace(/\p{Cc}/gu, "\uFFFD");

/** Lays out rows as aligned text. The columns whose indexes are in `left` are aligned left, and the others right. */
export function formatTable(rows: string[][], left = [0]): string {
  const cells = rows.map((row) => row.map(toPrintable));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const line = (row: string[]): string =>
    row
      .map((cell, column) => cell[left.includes(column) ? "padEnd" : "padStart"](widths[column] ?? 0))
      .join("  ")
      .trimEnd();
  return cells.map(line).join("\n");
}

/** Joins the lines that are text, and leaves out the others. */
export const joinLines = (...all: (string | false | null)[]): string =>
  all.filter((line) => typeof line === "string").join("\n");
