/** Escapes everything that Markdown or HTML would interpret, and everything that a renderer would turn into a link. */
export const escapeMarkdown = (value: string | number | null | undefined): string =>
  String(value ?? "")
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]<>|#!~&@$]|:(?=\/\/)|(?<=www)\./g, "\\$&");

export const formatMarkdownRow = (cells: Parameters<typeof escapeMarkdown>[0][]): string =>
  `| ${cells.map(escapeMarkdown).join(" | ")} |\n`;
