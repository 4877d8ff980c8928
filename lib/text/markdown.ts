/** Whatever Markdown or HTML would act on is escaped, and so is what a renderer would make a link of. */
export const markdownText = (value: string | number | null | undefined): string =>
  String(value ?? "")
    .replace(/\s+/g, " ")
    .replace(/[\\`*_[\]<>|#!~&@$]|:(?=\/\/)|(?<=www)\./g, "\\$&");

export const markdownRow = (cells: Parameters<typeof markdownText>[0][]): string =>
  `| ${cells.map(markdownText).join(" | ")} |\n`;
