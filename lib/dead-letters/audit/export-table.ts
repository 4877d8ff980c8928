import { formatMarkdownRow } from "../../text/markdown";

export type ExportRow = Record<string, string | number | null>;

export const toIsoTime = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());

export const toMarkdownTable = (rows: ExportRow[], columns: string[], header: boolean): string =>
  [...(header ? [columns, columns.map(() => "---")] : []), ...rows.map((row) => columns.map((column) => row[column]))]
    .map(formatMarkdownRow)
    .join("");
