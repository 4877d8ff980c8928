/** Control characters in a span's text must not reach the terminal. */
export const printable = (text: string): string => text.replace(/\p{Cc}/gu, "\uFFFD");

/** The first column is aligned left, and the rest right. */
export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const line = (row: string[]): string =>
    row.map((cell, column) => cell[column ? "padStart" : "padEnd"](widths[column] ?? 0)).join("  ");
  return cells.map(line).join("\n");
}
