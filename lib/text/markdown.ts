/** Escapes everything that Markdown or HTML would interpret, and everything that a renderer would turn into a link. */
export const markdownText = (value: string | number | null | undefined): string =>
  String(value ?? "")
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]<>|#!~&@$]|:(?=\/\/)|(?<=www)\./g, "\\$&");

export const markdownRow = (cells: Parameters<typeof markdownText>[0][]): string =>
  `| ${cells.map(markdownText).join(" | ")} |\n`;
