"use client";

import { type ReactNode, useMemo } from "react";
import { formatDuration, formatRate, formatShare } from "@/lib/format";
import { ATTEMPT_OUTCOMES, OPERATION_OUTCOMES } from "@/lib/ledger/facts/outcomes";
import { NEEDED_AND_EXTRA } from "../charts/attempts";
import { Chart, type ChartProps } from "../charts/chart";
import { ATTEMPTS, INK, outcomeSeries } from "../charts/series";
import type { Pricing } from "../cost";
import { OUTCOME_STYLES } from "../outcome";

const DASHED = "5 4";

const FLOW: ChartProps = {
  title: "Demand and useful results",
  about:
    "Each is counted when it happened. When all is well, the two lines lie on one another. In a retry storm, demand stays flat, useful results fall, and extra attempts appear in the next chart. Click a moment for its operations, or drag to zoom.",
  format: formatRate,
  tall: true,
  behind: { when: "active" },
  series: [
    { key: "useful", label: "useful", color: OUTCOME_STYLES.useful.color, behind: { outcome: "useful" } },
    { key: "demand", label: "demand", color: INK, dash: DASHED, behind: { when: null } },
  ],
};

export const ATTEMPTS_BY_OUTCOME: ChartProps = {
  title: "Attempts by outcome",
  about:
    "By when each attempt started. An abandoned one succeeded after its caller had left; for an uncertain one, no span shows how it ended.",
  format: formatRate,
  stacked: true,
  behind: { when: "active" },
  series: outcomeSeries("attempt.", ATTEMPT_OUTCOMES, (attemptOutcome) => ({ attemptOutcome })),
};

const [USEFUL, ...NOT_USEFUL] = OPERATION_OUTCOMES;

const buildCharts = ({ priced, format, sort }: Pricing): ChartProps[] => [
  {
    title: "Operations by outcome",
    about:
      "By when each operation started. Degraded results, which needed a fallback, are shown apart from the other useful ones.",
    format: formatRate,
    stacked: true,
    series: outcomeSeries("outcome.", [USEFUL, "degraded", ...NOT_USEFUL], (outcome) =>
      outcome === "degraded" ? { with: outcome } : { outcome },
    ),
  },
  ATTEMPTS_BY_OUTCOME,
  {
    title: "Success rate",
    about:
      "The share of attempts that succeeded, beside the share of operations that were useful. Queued and superseded operations are left out. While retries are helping, operations stay well above attempts. An operation that was answered with a 4xx is useful, so the share of such answers has its own line.",
    format: formatShare,
    top: 1,
    series: [
      { key: "attemptSuccess", label: "attempts", color: ATTEMPTS, dash: DASHED, behind: { with: "waste" } },
      {
        key: "operationSuccess",
        label: "operations",
        color: OUTCOME_STYLES.useful.color,
        behind: { outcome: "useful" },
      },
      {
        key: "clientErrorShare",
        label: "4xx answers",
        color: "var(--neutral)",
        behind: { with: "clientError" },
        optional: true,
      },
    ],
  },
  {
    title: priced ? "Cost" : "Cost, in time worked",
    about:
      "A storm can make each attempt cheaper while each useful result gets dearer. There is a gap where nothing was useful.",
    format,
    behind: { sort },
    series: [
      { key: priced ? "costPerAttempt" : "workPerAttempt", label: "per attempt", color: ATTEMPTS, dash: DASHED },
      { key: priced ? "costPerUseful" : "workPerUseful", label: "per useful result", color: INK },
    ],
  },
  {
    title: "Work past its deadline",
    about: "The share of all work that ran after its operation's deadline, when nobody was waiting for it any more.",
    format: formatShare,
    top: 1,
    behind: { with: "workAfterDeadline", sort: "waste" },
    otherwise: "None seen. Deadlines are known only from operation.deadline.",
    series: [{ key: "pastDeadline", label: "share of work", color: OUTCOME_STYLES.late.color }],
  },
  {
    title: "Time to a useful result",
    about:
      "From an operation's first start to its result, with all its retries and waits. Operations that were never useful are not in it.",
    format: formatDuration,
    behind: { outcome: "useful" },
    series: [
      { key: "p50", label: "p50", color: INK },
      { key: "p90", label: "p90", color: "var(--muted)", dash: DASHED },
      { key: "p99", label: "p99", color: "var(--muted)", dash: "2 3" },
    ],
  },
];

const GAPS: ChartProps = {
  title: "Gaps in the telemetry",
  about:
    "A storm sheds spans, and lost spans can look like recovery. Operations with a missing parent are normal in the last few seconds, and where a caller is not instrumented. Refusals are this collector's own, for all senders.",
  format: formatRate,
  behind: { with: "missingParent" },
  otherwise: "No parent is missing, and the collector has refused nothing.",
  series: [
    { key: "missingParents", label: "missing a parent", color: INK },
    {
      key: "overloaded",
      label: "requests deferred",
      color: OUTCOME_STYLES.rejected.color,
      dash: DASHED,
      optional: true,
    },
    { key: "refused", label: "requests refused", color: OUTCOME_STYLES.failed.color, optional: true },
    { key: "badSpans", label: "bad spans", color: OUTCOME_STYLES.late.color, dash: "2 3", optional: true },
  ],
};

/** `children` stand beside the last chart. */
export function OverviewCharts({ pricing, children }: { pricing: Pricing; children: ReactNode }): ReactNode {
  const charts = useMemo(() => buildCharts(pricing), [pricing]);
  return (
    <div className="grid grid-cols-1 gap-x-8 gap-y-5 md:grid-cols-2 xl:grid-cols-3">
      <Chart {...FLOW} className="col-span-full" />
      <Chart {...NEEDED_AND_EXTRA} className="col-span-full -mt-3" />
      {charts.map((chart) => (
        <Chart key={chart.title} {...chart} />
      ))}
      <div className="col-span-full min-w-0 xl:col-span-2">{children}</div>
      <Chart {...GAPS} className="self-start" />
    </div>
  );
}
