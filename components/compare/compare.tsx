"use client";

import type { ReactNode } from "react";
import { formatCount, formatDuration, formatRate, formatShare, formatTimes, plural, UNKNOWN } from "@/lib/format";
import type { ComparedSide, Comparison, NamePortion } from "@/lib/queries/compare/compare";
import {
  amplification,
  costPerUseful,
  expiredShare,
  uncertainShare,
  usefulShare,
  wastedShare,
} from "@/lib/queries/core/figures";
import type { Window } from "@/lib/queries/core/window";
import type { Baseline } from "@/lib/requests/baseline";
import { choosePricing, type Pricing } from "../cost";
import { EmptyState } from "../empty-state";
import { HorizontalScroll } from "../horizontal-scroll";
import { useClock } from "../view/clock";
import type { LinkSettings } from "../view/href";
import { DrillDownLink } from "../view/link";
import { useSettings } from "../view/settings";
import { describePeriod, TimePicker } from "../view/time-picker";
import { Toolbar } from "../view/toolbar";
import { WarningBanner } from "../warning-banner";

/** A measure's name, how to read it from a side, how to format it, and the parameters that list its operations. */
type ComparedRow<T> = [
  name: string,
  of: (side: T) => number | null,
  format: (value: number | null) => string,
  behind: LinkSettings,
];

const count = (value: number | null): string => (value === null ? UNKNOWN : formatCount(value));

const UNJUDGED = [
  ["Still queued", "pending"],
  ["Superseded", "superseded"],
] as const;

const totalRows = (
  { of, format, sort }: Pricing,
  unjudged: (typeof UNJUDGED)[number][],
): ComparedRow<ComparedSide>[] => [
  ["Operations", ({ summary }) => summary.demand, count, {}],
  // The shares below leave these operations out, so a side that has any must show them.
  ...unjudged.map(
    ([name, outcome]): ComparedRow<ComparedSide> => [
      name,
      ({ summary }) => summary.outcomes[outcome],
      count,
      { outcome },
    ],
  ),
  ["Under a demand of", ({ load }) => load?.rate ?? null, formatRate, {}],
  ["Useful", ({ summary }) => usefulShare(summary), formatShare, { outcome: "useful" }],
  ["Late or expired", ({ summary }) => expiredShare(summary), formatShare, { outcome: "late,expired" }],
  ["Uncertain", ({ summary }) => uncertainShare(summary), formatShare, { outcome: "uncertain" }],
  ["Attempts per step", ({ summary }) => summary.amplification, formatTimes, { sort: "attempts" }],
  ["Work wasted", ({ summary }) => wastedShare(summary), formatShare, { sort: "waste" }],
  [
    "Cost per useful result",
    ({ summary }) => costPerUseful(of(summary.cost.total, summary.workMs), summary.outcomes.useful),
    format,
    { sort },
  ],
  ["Time to useful, p50", ({ summary }) => summary.timeToUsefulMs.p50, formatDuration, { outcome: "useful" }],
  ["Time to useful, p99", ({ summary }) => summary.timeToUsefulMs.p99, formatDuration, { outcome: "useful" }],
  ["Duplicate effects", ({ summary }) => summary.duplicateEffects, count, { with: "duplicateEffects" }],
];

const nameColumns = ({ of, format, sort }: Pricing): ComparedRow<NamePortion>[] => [
  ["Demand", ({ demand }) => demand, count, {}],
  ["Useful", (portion) => portion.usefulShare, formatShare, { outcome: "useful" }],
  ["Attempts per step", amplification, formatTimes, { sort: "attempts" }],
  ["Work wasted", wastedShare, formatShare, { sort: "waste" }],
  ["Cost per useful result", ({ cost, workMs, useful }) => costPerUseful(of(cost, workMs), useful), format, { sort }],
];

function writeConclusion({ a: { summary: a }, b: { summary: b } }: Comparison): string {
  if (a.demand === 0 || b.demand === 0)
    return `${a.demand ? "B" : "A"} has no operations, so there is nothing to compare yet.`;
  const [shareA, shareB] = [usefulShare(a), usefulShare(b)];
  const [queuedA, queuedB] = [a.outcomes.pending, b.outcomes.pending];
  const queued =
    queuedA + queuedB > 0 ? ` Still queued: ${formatCount(queuedB)} in B and ${formatCount(queuedA)} in A.` : "";
  if (shareA === null || shareB === null)
    return `No operation in ${shareB !== null ? "A" : shareA !== null ? "B" : "A or B"} has succeeded or failed.${queued}`;
  return `In B, ${formatShare(shareB)} of ${queued && "finished "}operations are useful at ${formatTimes(b.amplification)} amplification, against ${formatShare(shareA)} at ${formatTimes(a.amplification)} in A.${queued}`;
}

const NO_CALM_TIME = "There is no calm time near B to compare it with.";
const BASELINE_WARNINGS: Partial<Record<Baseline["state"], string>> = {
  noCalmTime: "The time around B has an incident or no data. Narrow B to the trouble, or choose A yourself.",
  holdsIncident: "A holds an incident, so it does not show what is usual.",
};

function Sides({
  comparison: { a, b },
  policies,
  baseline,
}: Pick<ComparePageProps, "comparison" | "policies" | "baseline">): ReactNode {
  const clock = useClock();
  const { settings, navigate } = useSettings();
  const byPolicy = settings.by === "policy";
  return (
    <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
      <select
        aria-label="Compare"
        className="field"
        value={byPolicy ? "policy" : ""}
        onChange={({ target }) => navigate({ by: target.value || null })}
      >
        <option value="">Two windows</option>
        <option value="policy">Two policies</option>
      </select>
      {(["a", "b"] as const).map((name) => {
        const { selection } = { a, b }[name];
        const isUnset = name === "a" && baseline === "noCalmTime";
        return (
          <span key={name} className="flex min-w-0 items-center gap-2">
            <strong className="uppercase">{name}</strong>
            {byPolicy ? (
              <select
                aria-label={`Policy ${name.toUpperCase()}`}
                className="field"
                value={selection.policy ?? ""}
                onChange={({ target }) => navigate({ [name]: target.value })}
              >
                {[...new Set([selection.policy ?? "", ...policies])].map((policy) => (
                  <option key={policy}>{policy}</option>
                ))}
              </select>
            ) : (
              <TimePicker
                label={isUnset ? "Choose a time" : describePeriod(selection, clock)}
                period={isUnset ? b.selection : selection}
                presets={false}
                onPick={(from, to) => navigate(name === "a" ? { baseFrom: from, baseTo: to } : { from, to })}
              />
            )}
          </span>
        );
      })}
      {baseline === "calm" && <span className="text-muted text-xs">A is a time near B with no incident.</span>}
    </div>
  );
}

interface ComparePageProps {
  window: Window;
  policies: string[];
  comparison: Comparison;
  /** This is undefined when the sides are two policies. */
  baseline: Baseline["state"] | undefined;
  unit: string | undefined;
  /** What sets B's wasted attempts apart. */
  children: ReactNode;
}

export function ComparePage({ window, policies, comparison, baseline, unit, children }: ComparePageProps): ReactNode {
  const { a, b, names, moreNames } = comparison;
  const hasNoBaseline = baseline === "noCalmTime";
  const warnings = [(baseline && BASELINE_WARNINGS[baseline]) ?? [], hasNoBaseline ? [] : comparison.warnings].flat();
  const pricing = choosePricing(Boolean(a.summary.cost.pricedShare || b.summary.cost.pricedShare), unit);
  const figure = ({ selection }: ComparedSide, text: string, settings: LinkSettings): ReactNode => (
    <DrillDownLink window={selection} settings={{ policy: selection.policy, ...settings }}>
      {text}
    </DrillDownLink>
  );
  const unjudged = UNJUDGED.filter(([, outcome]) => a.summary.outcomes[outcome] + b.summary.outcomes[outcome] > 0);
  const lacksPolicies =
    useSettings().settings.by === "policy" && (a.selection.policy === undefined || b.selection.policy === undefined);

  return (
    <>
      <Toolbar window={window} />
      <Sides comparison={comparison} policies={policies} baseline={baseline} />
      {lacksPolicies ? (
        <EmptyState title="This window has fewer than two policies" level="h1">
          Set attempt.policy on your spans to name each retry policy, or widen the window to take in a change.
        </EmptyState>
      ) : (
        <>
          <h1 className="font-medium">{hasNoBaseline ? NO_CALM_TIME : writeConclusion(comparison)}</h1>
          {warnings.length > 0 && (
            <div className="flex flex-col gap-2">
              {warnings.map((warning) => (
                <WarningBanner key={warning}>{warning}</WarningBanner>
              ))}
            </div>
          )}
          <div className="grid grid-cols-1 items-start gap-x-12 gap-y-8 lg:grid-cols-[2fr_3fr]">
            <table className="ledger" aria-label="Totals">
              {unjudged.length > 0 && (
                <caption className="caption-bottom whitespace-normal pt-2 text-left text-muted text-xs">
                  Shares of operations leave out those that are still queued or were superseded.
                </caption>
              )}
              <thead>
                <tr>
                  <th>Measure</th>
                  <th>A</th>
                  <th>B</th>
                </tr>
              </thead>
              <tbody>
                {totalRows(pricing, unjudged).map(([name, of, format, behind]) => (
                  <tr key={name}>
                    <td>{name}</td>
                    <td>{figure(a, format(of(a)), behind)}</td>
                    <td className="font-medium">{figure(b, format(of(b)), behind)}</td>
                  </tr>
                ))}
              </tbody>
            </table>
            <section aria-labelledby="apart" className="min-w-0">
              <h2 id="apart" className="mb-2">
                What sets B's wasted attempts apart
              </h2>
              {children}
            </section>
          </div>
          <div>
            <h2>By operation, A → B</h2>
            <HorizontalScroll label="By operation">
              <table className="ledger">
                <thead>
                  <tr>
                    <th>Name</th>
                    {nameColumns(pricing).map(([name]) => (
                      <th key={name}>{name}</th>
                    ))}
                  </tr>
                </thead>
                <tbody>
                  {names.map((row) => (
                    <tr key={row.name}>
                      <td className="max-w-72 truncate">{row.name}</td>
                      {nameColumns(pricing).map(([name, of, format, behind]) => (
                        <td key={name}>
                          {figure(a, format(row.a && of(row.a)), { name: row.name, ...behind })}
                          <span className="text-muted"> → </span>
                          <span className="inline-block min-w-14 font-medium">
                            {figure(b, format(row.b && of(row.b)), { name: row.name, ...behind })}
                          </span>
                        </td>
                      ))}
                    </tr>
                  ))}
                </tbody>
              </table>
            </HorizontalScroll>
            {moreNames > 0 && (
              <p className="mt-2 text-muted text-xs">The totals also include {plural(moreNames, "smaller name")}.</p>
            )}
          </div>
        </>
      )}
    </>
  );
}
