"use client";

import { memo, type ReactNode } from "react";
import { Area, CartesianGrid, ComposedChart, Line, XAxis, YAxis } from "recharts";
import { type Clock, useClock } from "../view/clock";
import { useCharted } from "./group";
import type { ChartSeries } from "./series";

/** The plot's distance from each edge of its box, which the overlay must match. */
export const INSET = { left: 52, right: 4, top: 16, bottom: 22 };

const DAY = 86_400_000;
const TICK_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400].map(
  (seconds) => seconds * 1000,
);
const TICK = { fontSize: 11, fill: "var(--muted)" };

function chooseTicks(
  from: number,
  to: number,
  most: number,
  clock: Clock,
): { ticks: number[]; write(time: number): string } {
  const step = TICK_STEPS.find((each) => (to - from) / each <= most) ?? Math.ceil((to - from) / most / DAY) * DAY;
  const offset = clock.offset(from);
  const ticks: number[] = [];
  for (let tick = Math.ceil((from + offset) / step) * step - offset; tick <= to; tick += step) ticks.push(tick);
  const write = (time: number): string =>
    (time + offset) % DAY === 0
      ? clock.date(time).slice(to - from > 300 * DAY ? 0 : 5)
      : clock.time(time, step < 60_000 ? "second" : "minute");
  return { ticks, write };
}

export interface PlotProps {
  series: ChartSeries[];
  format(value: number | null): string;
  stacked?: boolean;
  /** The top of the axis, for a share. */
  top?: number;
  tall?: boolean;
  /** True for a chart of the usual height that is as wide as the page. */
  wide?: boolean;
}

/** Draws the series. The plot does not read the cursor, so it is not redrawn when the cursor moves. */
export const Plot = memo(function Plot({ series, format, stacked, top, tall, wide }: PlotProps): ReactNode {
  const { window, timeline } = useCharted();
  const { from, to, stepMs } = window;
  const { ticks, write } = chooseTicks(from, to, tall || wide ? 10 : 5, useClock());
  const rowAt = (x: number, at: number): Record<string, number | null> => ({
    x,
    ...Object.fromEntries(series.map(({ key }, column) => [column, timeline.values[key]?.[at] ?? null])),
  });
  // A stack is drawn as steps from each bucket's start to its end. A line is drawn through the middle of each bucket.
  const rows = timeline.t.flatMap((t, at): Record<string, number | null>[] => {
    const [start, end] = [Math.max(from, t), Math.min(to, t + stepMs)];
    return stacked ? [rowAt(start, at), rowAt(end, at)] : [rowAt((start + end) / 2, at)];
  });
  const lone =
    (column: number, color: string) =>
    ({ cx, cy, index }: { cx?: number; cy?: number; index: number }) =>
      rows[index]?.[column] != null && rows[index - 1]?.[column] == null && rows[index + 1]?.[column] == null ? (
        <circle key={index} cx={cx} cy={cy} r={2} fill={color} />
      ) : null;
  const hasGaps = (column: number): boolean =>
    rows.some((row, at) => row[column] !== null && rows[at - 1]?.[column] == null && rows[at + 1]?.[column] == null);

  return (
    <ComposedChart
      responsive
      accessibilityLayer={false}
      data={rows}
      margin={{ top: INSET.top, right: INSET.right }}
      className="absolute inset-0 size-full"
    >
      <CartesianGrid vertical={false} stroke="var(--line)" />
      <XAxis
        dataKey="x"
        type="number"
        domain={[from, to]}
        allowDataOverflow
        ticks={ticks}
        tickFormatter={write}
        height={INSET.bottom}
        minTickGap={16}
        tick={TICK}
        stroke="var(--line)"
      />
      <YAxis
        domain={[0, top ?? "auto"]}
        width={INSET.left}
        tickCount={tall ? 5 : 3}
        interval={0}
        tickFormatter={(value) => (value ? format(value) : "0")}
        tick={TICK}
        tickLine={false}
        tickSize={2}
        axisLine={false}
      />
      {series.map(({ key, color, dash, overStack }, column) =>
        stacked && !overStack ? (
          <Area
            key={key}
            dataKey={String(column)}
            stackId="all"
            type="linear"
            fill={color}
            fillOpacity={1}
            stroke="none"
            isAnimationActive={false}
            activeDot={false}
          />
        ) : (
          <Line
            key={key}
            dataKey={String(column)}
            stroke={color}
            strokeWidth={tall ? 2 : 1.5}
            strokeDasharray={dash}
            dot={hasGaps(column) && lone(column, color)}
            activeDot={false}
            isAnimationActive={false}
          />
        ),
      )}
    </ComposedChart>
  );
});
