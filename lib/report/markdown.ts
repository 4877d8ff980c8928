import { escapeMarkdown, formatMarkdownRow } from "../text/markdown";
import { formatUtcTime, type ReportBlock } from "./blocks";
import type { ChartBlock } from "./charts";

const COLOR_WORDS: Record<string, string> = {
  "#838c99": "grey",
  "#c03a8c": "magenta",
  "#00916a": "green",
  "#e69f00": "orange",
  "#8c5a1e": "brown",
  "#8659d6": "purple",
  "#56b4e9": "blue",
  "#d6341f": "red",
};

/** Mermaid draws no legend, so the caption names the colours. */
function renderChart({ chart, t, lines }: ChartBlock): string {
  const theme = { themeVariables: { xyChart: { plotColorPalette: lines.map(({ color }) => color).join(", ") } } };
  const [first = 0, last = 0] = [t[0], t.at(-1)];
  return [
    `${chart}: ${lines.map(({ name, color }) => `${name} in ${COLOR_WORDS[color]}`).join(", ")}.`,
    "",
    "```mermaid",
    `%%{init: ${JSON.stringify(theme)}}%%`,
    "xychart-beta",
    `  x-axis "Seconds after ${formatUtcTime(first)} UTC" 0 --> ${(last - first) / 1000}`,
    ...lines.map(
      ({ values }) => `  line [${values.map((value) => value.toFixed(3).replace(/\.?0+$/, "")).join(", ")}]`,
    ),
    "```",
  ].join("\n");
}

function renderBlock(block: ReportBlock): string {
  if ("text" in block) return escapeMarkdown(block.text);
  if ("chart" in block) return renderChart(block);
  if ("heading" in block) return `${"#".repeat(block.level)} ${escapeMarkdown(block.heading)}`;
  const [head = [], ...rows] = block.table;
  return [
    formatMarkdownRow(head),
    `|${head.map((_, at) => (at < block.words ? " --- |" : " --: |")).join("")}\n`,
    ...rows.map(formatMarkdownRow),
  ]
    .join("")
    .trimEnd();
}

export const renderMarkdown = (blocks: ReportBlock[]): string => `${blocks.map(renderBlock).join("\n\n")}\n`;
