import { blocksOf } from "./blocks";
import { htmlOf } from "./html";
import { markdownOf } from "./markdown";
import type { Report } from "./report";
import { textOf } from "./text";

export const REPORT_FORMATS = ["text", "markdown", "html", "json"] as const;

export function reportAs(format: (typeof REPORT_FORMATS)[number], report: Report): string {
  const { summary, layers, findings } = report;
  if (format === "json") return `${JSON.stringify({ summary, layers, findings }, null, 2)}\n`;
  return { text: textOf, markdown: markdownOf, html: htmlOf }[format](blocksOf(report));
}
