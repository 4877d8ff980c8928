import { sum } from "../collections";
import { formatNumber } from "../format";
import { formatTable, toPrintable } from "../text/terminal";
import type { ReportBlock } from "./blocks";
import type { ChartBlock } from "./charts";

const BARS = " ▁▂▃▄▅▆▇█";
const COLUMNS = 60;

function renderChart({ chart, t, lines }: ChartBlock): string {
  const each = Math.ceil(t.length / COLUMNS);
  const top = Math.max(...lines.flatMap(({ values }) => values)) || 1;
  const rows = lines.map(({ name, values }) => {
    const parts = Array.from({ length: Math.ceil(t.length / each) }, (_, at) =>
      values.slice(at * each, (at + 1) * each),
    );
    return [
      name,
      parts.map((part) => BARS[Math.ceil((8 * sum(part)) / part.length / top)] ?? "█").join(""),
      `peak ${formatNumber(Math.max(...values))}`,
    ];
  });
  return `${chart}\n${formatTable(rows, [0, 1, 2])}`;
}

function renderBlock(block: ReportBlock): string {
  if ("text" in block) return toPrintable(block.text);
  if ("chart" in block) return renderChart(block);
  if ("table" in block) return formatTable(block.table, [...Array(block.words).keys()]);
  return block.level === 3 ? `* ${toPrintable(block.heading)}` : block.heading.toUpperCase();
}

export const renderText = (blocks: ReportBlock[]): string => `${blocks.map(renderBlock).join("\n\n")}\n`;
