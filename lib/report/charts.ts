import type { Timeline } from "../queries/core/timeline";

export interface ChartBlock {
  chart: string;
  t: number[];
  lines: { name: string; color: string; values: number[] }[];
  /** A format that can fill areas draws each line on top of the line before it. */
  stacked?: boolean;
}

const [GREY, MAGENTA] = ["#838c99", "#c03a8c"];

/** Operations and attempts have a chart each, because one operation needs several attempts even when all is well. */
export function buildCharts({ t, values }: Timeline): ChartBlock[] {
  if (t.length < 3) return [];
  const line = (name: string, color: string, key = name): ChartBlock["lines"][number] => ({
    name,
    color,
    values: t.map((_, at) => values[key]?.[at] ?? 0),
  });
  const keepPresent = (lines: ChartBlock["lines"]): ChartBlock["lines"] =>
    lines.filter((each) => each.values.some(Boolean));
  const harms = keepPresent([
    line("late", "#e69f00", "outcome.late"),
    line("expired", "#8c5a1e", "outcome.expired"),
    line("uncertain", "#8659d6", "outcome.uncertain"),
    line("rejected", "#56b4e9", "outcome.rejected"),
    line("failed", "#d6341f", "outcome.failed"),
  ]);
  return [
    { chart: "Demand and useful results, per second", t, lines: [line("demand", GREY), line("useful", "#00916a")] },
    {
      chart: "Attempts, per second",
      t,
      stacked: true,
      lines: [
        line("needed", GREY, "steps"),
        line("extra", MAGENTA, "extraAttempts"),
        ...keepPresent([line("sealed, with retries unknown", "#56b4e9", "undividedAttempts")]),
      ],
    },
    ...(harms.length > 0 ? [{ chart: "Operations that were not useful, per second", t, lines: harms }] : []),
  ];
}
