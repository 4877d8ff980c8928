import type { ReactNode } from "react";

interface SparklineProps {
  lines: { values: (number | null)[]; color: string; dash?: string }[];
  className: string;
}

/**
 * Draws the shape of a trend, from zero up. A sparkline has no axes, so the numbers beside it must carry the meaning.
 */
export function Sparkline({ lines, className }: SparklineProps): ReactNode {
  const first = Math.max(0, lines[0]?.values.findIndex((value) => value !== null) ?? 0);
  const top = Math.max(...lines.flatMap(({ values }) => values.map((value) => value ?? 0))) || 1;
  const buildPath = (values: (number | null)[]): string =>
    values
      .map((value, at) => {
        if (value === null) return "";
        const point = `${((100 * (at + 0.5)) / values.length).toFixed(1)} ${(19 - (18 * value) / top).toFixed(1)}`;
        return values[at - 1] == null ? `M${point}h0` : `L${point}`;
      })
      .join("");
  return (
    <svg aria-hidden="true" viewBox="0 0 100 20" preserveAspectRatio="none" className={className}>
      {lines.map(({ values, color, dash }) => (
        <path
          key={color}
          d={buildPath(values.slice(first))}
          fill="none"
          stroke={color}
          strokeWidth={1.5}
          strokeDasharray={dash}
          strokeLinecap="round"
          strokeLinejoin="round"
          vectorEffect="non-scaling-stroke"
        />
      ))}
    </svg>
  );
}

/** Leaves out the values whose spans are still arriving, so that a trend does not end in a false drop. */
export const dropUnsettled = (
  values: (number | null)[] = [],
  t: number[],
  stepMs: number,
  until: number,
): (number | null)[] => values.map((value, at) => ((t[at] as number) + stepMs > until ? null : value));
