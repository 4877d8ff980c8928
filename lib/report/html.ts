import { sum } from "../collections";
import { formatNumber } from "../format";
import { escapeHtml } from "../text/html";
import { formatUtcTime, type ReportBlock } from "./blocks";
import type { ChartBlock } from "./charts";

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h2 { margin-top: 2rem; } h3 { margin-bottom: 0; } p { margin: 0.5rem 0; } figure { margin: 1.5rem 0; }
table { border-collapse: collapse; width: 100%; margin: 1rem 0; }
th, td { padding: 0.3rem 0.75rem 0.3rem 0; text-align: left; vertical-align: top; border-bottom: 1px solid #8884; overflow-wrap: normal; }
.wide { overflow-x: auto; } .figure { text-align: right; } td:first-child { white-space: nowrap; }
svg { display: block; width: 100%; height: 12rem; border-bottom: 1px solid #888; border-top: 1px dashed #8886; }
path { fill: none; stroke-width: 2; vector-effect: non-scaling-stroke; }
polygon:first-child { opacity: 0.35; }
.axis { display: flex; justify-content: space-between; font-size: 0.8rem; opacity: 0.75; }
figcaption span { margin-left: 0.75rem; white-space: nowrap; }`;

function renderChart({ chart, t, lines, stacked }: ChartBlock): string {
  const heights = lines.map(({ values }, last) =>
    stacked ? t.map((_, at) => sum(lines.slice(0, last + 1).map((line) => line.values[at] ?? 0))) : values,
  );
  const top = Math.max(...heights.flat()) || 1;
  const toPoints = (values: number[] = t.map(() => 0)): string[] =>
    values.map((value, at) => `${at} ${(100 * (1 - value / top)).toFixed(1)}`);
  const paths = lines.map(({ color }, at) =>
    stacked
      ? `<polygon fill="${color}" points="${[...toPoints(heights[at]), ...toPoints(heights[at - 1]).reverse()].join(" ")}"/>`
      : `<path stroke="${color}" d="M${toPoints(heights[at]).join("L")}"/>`,
  );
  const legend = lines.map(
    ({ name, color }) => `<span><b style="color:${color}">${stacked ? "■" : "━"}</b> ${name}</span>`,
  );
  return `<figure><figcaption><b>${chart}</b> ${legend.join(" ")}</figcaption><div class="axis">${formatNumber(top)}/s</div>
<svg role="img" aria-label="${chart}" viewBox="0 -1 ${t.length - 1} 102" preserveAspectRatio="none">${paths.join("")}</svg>
<div class="axis"><span>${formatUtcTime(t[0] ?? 0)}</span><span>${formatUtcTime(t.at(-1) ?? 0)} UTC</span></div></figure>`;
}

function renderBlock(block: ReportBlock): string {
  if ("text" in block) return `<p>${escapeHtml(block.text)}</p>`;
  if ("chart" in block) return renderChart(block);
  if ("heading" in block) return `<h${block.level}>${escapeHtml(block.heading)}</h${block.level}>`;
  const renderRow = (cells: string[], row: number): string => {
    const tag = row === 0 ? "th" : "td";
    return `<tr>${cells.map((cell, at) => `<${tag}${at < block.words ? "" : ' class="figure"'}>${escapeHtml(cell)}</${tag}>`).join("")}</tr>`;
  };
  return `<div class="wide"><table>${block.table.map(renderRow).join("\n")}</table></div>`;
}

/** Renders a single file that has no script and fetches nothing. */
export const renderHtml = (blocks: ReportBlock[]): string => `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="content-security-policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Goodput report</title><style>${STYLE}</style>
<main>${blocks.map(renderBlock).join("\n")}</main></html>
`;
