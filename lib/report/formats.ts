import { buildReportBlocks } from "./blocks";
import { renderHtml } from "./html";
import { renderMarkdown } from "./markdown";
import type { Report } from "./report";
import { renderText } from "./text";

export const REPORT_FORMATS = ["text", "markdown", "html", "json"] as const;

export function renderReport(format: (typeof REPORT_FORMATS)[number], report: Report): string {
  const { summary, layers, otherLayers, incidents, findings, resubmits, background, suspects } = report;
  if (format === "json")
    return `${JSON.stringify({ summary, layers, otherLayers, incidents, findings, resubmits, background, suspects }, null, 2)}\n`;
  return { text: renderText, markdown: renderMarkdown, html: renderHtml }[format](buildReportBlocks(report));
}
