import { formatRate } from "@/lib/format";
import { OUTCOME_STYLES } from "../outcome";
import type { ChartProps } from "./chart";
import { ATTEMPTS } from "./series";

/** The needed attempts are drawn in a quiet colour, because there are several for each operation even when all is well. */
export const NEEDED_AND_EXTRA: ChartProps = {
  title: "Attempts, needed and extra",
  about:
    "Each call that an operation needs takes one attempt. The extra attempts are retries, and the calls that are made again beneath a retry, so a healthy system has none. Where the admitted line is below the top, attempts were refused or never sent.",
  format: formatRate,
  stacked: true,
  wide: true,
  behind: { when: "active" },
  series: [
    { key: "steps", label: "needed", color: "color-mix(in srgb, var(--neutral) 35%, var(--page))" },
    { key: "extraAttempts", label: "extra", color: ATTEMPTS, behind: { with: "retry", sort: "attempts" } },
    { key: "undividedAttempts", label: "sealed, with retries unknown", color: "var(--neutral)", optional: true },
    {
      key: "admitted",
      label: "admitted",
      color: OUTCOME_STYLES.unsent.color,
      overStack: true,
      behind: { sort: "work" },
    },
  ],
};
