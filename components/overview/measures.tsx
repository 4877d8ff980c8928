"use client";

import clsx from "clsx";
import type { ReactNode } from "react";
import { formatCount, formatDuration, formatRate, formatShare, formatTimes, plural } from "@/lib/format";
import { ratio } from "@/lib/queries/core/counts";
import { computeMargin, describeEstimate } from "@/lib/queries/core/estimates";
import {
  clientErrorShare,
  costPerUseful,
  countCompleted,
  countExpired,
  countRefused,
  wastedShare,
} from "@/lib/queries/core/figures";
import { EXPORT_DELAY_MS, PROVISIONAL_MS } from "@/lib/queries/core/horizons";
import type { Summary } from "@/lib/queries/core/summary";
import type { Overview } from "@/lib/queries/overview/overview";
import { ATTEMPTS, INK } from "../charts/series";
import { dropUnsettled, Sparkline } from "../charts/sparkline";
import type { Pricing } from "../cost";
import { Definition } from "../definition";
import { OUTCOME_STYLES } from "../outcome";
import { EstimateTag, SampledTag } from "../sampled";
import type { LinkSettings } from "../view/href";
import { DrillDownLink } from "../view/link";

interface MeasureTile {
  name: string;
  about: string;
  of(summary: Summary): number | null;
  format?(value: number | null): string;
  behind: LinkSettings;
  /** The name of the measure in the timeline. */
  trend: string;
  color: string;
  /** The direction in which a large change is harm. */
  harm?: 1 | -1;
  /** This many of the counted operations may still settle by themselves. The tile shows them apart. */
  inFlight?: number;
  /** True for a number of operations, which has a margin when it is estimated. */
  hasMargin?: boolean;
  detail: [text: string, behind: LinkSettings][];
}

function buildTiles({ summary, window, uncertain }: Overview, pricing: Pricing): MeasureTile[] {
  const { outcomes, cost } = summary;
  const seconds = (Math.min(window.to, window.now) - Math.max(window.from, window.data?.from ?? 0)) / 1000;
  const partlyPriced = pricing.priced && cost.pricedShare !== 1;
  return [
    {
      name: "Demand",
      about: "Business operations that started in the window. Each counts once, however often it was tried.",
      of: ({ demand }) => demand,
      behind: {},
      hasMargin: true,
      trend: "demand",
      color: INK,
      detail: [
        [formatRate(ratio(summary.demand, seconds)), {}],
        ...(summary.inferred
          ? [[`${formatCount(summary.inferred)} inferred`, { identity: "inferred" }] as MeasureTile["detail"][number]]
          : []),
      ],
    },
    {
      name: "Attempts",
      about:
        "Every try at every call that those operations made, the first included. A healthy system makes 1.00 for each step that it needs.",
      of: (each) => each.attempts,
      behind: { sort: "attempts" },
      trend: "attempts",
      color: ATTEMPTS,
      detail: [[`${formatTimes(summary.amplification)} amplification`, { with: "retry", sort: "attempts" }]],
    },
    {
      name: "Admitted",
      about: "Attempts that took up capacity: all but those that were refused at the door or never sent.",
      of: (each) => each.admitted,
      behind: { sort: "work" },
      trend: "admitted",
      color: OUTCOME_STYLES.unsent.color,
      detail: [[`${formatCount(countRefused(summary))} refused or unsent`, { with: "refusal" }]],
    },
    {
      name: "Unique completions",
      about:
        "Operations that got done, each counted once: useful if in time, late if past the deadline or after the caller left. Degraded ones were useful only thanks to a fallback. A 4xx answer, such as a 404 or a 401, is useful too, and its share is a share of demand.",
      of: countCompleted,
      behind: { outcome: "useful,late" },
      hasMargin: true,
      trend: "completions",
      color: OUTCOME_STYLES.useful.color,
      harm: -1,
      detail: [
        [`${formatCount(outcomes.useful)} useful`, { outcome: "useful" }],
        [`${formatCount(summary.degraded)} degraded`, { with: "degraded" }],
        ...(summary.clientErrors
          ? [
              [
                `${formatShare(clientErrorShare(summary))} answered 4xx`,
                { with: "clientError" },
              ] as MeasureTile["detail"][number],
            ]
          : []),
      ],
    },
    {
      name: "Expired work",
      about:
        "Operations that missed their moment: those that expired, and those that completed late. Below it, the work that ran on past a deadline.",
      of: countExpired,
      behind: { outcome: "expired,late" },
      hasMargin: true,
      trend: "expiredWork",
      color: OUTCOME_STYLES.late.color,
      harm: 1,
      detail: [
        [`${formatDuration(summary.afterDeadlineMs)} past deadline`, { with: "workAfterDeadline", sort: "waste" }],
      ],
    },
    {
      name: "Uncertain",
      about:
        "Operations with a write that may have taken effect without the caller knowing. Someone has to find out. Those that were active in the last 30 seconds are still in flight, and are counted apart, because a retry or the callee's span may settle them.",
      of: (each) => each.outcomes.uncertain,
      behind: { outcome: "uncertain" },
      inFlight: uncertain.inFlight,
      hasMargin: true,
      trend: "outcome.uncertain",
      color: OUTCOME_STYLES.uncertain.color,
      harm: 1,
      detail: [
        summary.duplicateEffects || !summary.possibleDuplicates
          ? [plural(summary.duplicateEffects, "duplicate effect"), { with: "duplicateEffects" }]
          : [plural(summary.possibleDuplicates, "possible duplicate"), { with: "possibleDuplicates" }],
      ],
    },
    {
      name: "Cost per useful result",
      about: `All cost, failed and repeated work included, divided by the useful results.${pricing.priced ? "" : " Nothing has a price, so it is shown in time worked."}`,
      of: (each) => costPerUseful(pricing.of(each.cost.total, each.workMs), each.outcomes.useful),
      format: pricing.format,
      behind: { sort: pricing.sort },
      trend: pricing.priced ? "costPerUseful" : "workPerUseful",
      color: INK,
      harm: 1,
      detail: [
        [
          partlyPriced
            ? `${formatShare(cost.pricedShare)} of attempts priced`
            : `${formatShare(wastedShare(summary))} of work wasted`,
          { sort: "waste" },
        ],
      ],
    },
  ];
}

function Change({ measure, comparison }: { measure: MeasureTile; comparison: Overview["comparison"] }): ReactNode {
  const [now, before] = comparison ? [measure.of(comparison.current), measure.of(comparison.previous)] : [null, null];
  if (now === null || before === null) return <span className="text-muted">no earlier window</span>;
  const times = now / before;
  const text =
    now === before
      ? "no change"
      : before === 0
        ? "▲ from none"
        : times >= 2
          ? `▲ ${formatTimes(times)}`
          : `${times > 1 ? "▲" : "▼"} ${formatShare(Math.abs(times - 1))}`;
  // A fall in completions is not harm if demand fell by as much.
  const expected = measure.format ? 1 : (comparison?.current.demand ?? 0) / (comparison?.previous.demand || 1);
  const harmful =
    measure.harm !== undefined &&
    measure.harm * (now - before * expected) > Math.max(0.2 * before * expected, measure.format ? 0 : 5);
  return (
    <span className="text-muted">
      <span className={clsx(harmful ? "font-medium text-harm" : "text-ink")}>{text}</span> on previous
    </span>
  );
}

export function Measures({ overview, pricing }: { overview: Overview; pricing: Pricing }): ReactNode {
  const { window, summary, timeline, comparison } = overview;
  const sampled = overview.sources.counts.sampled > 0;
  const basis = describeEstimate(summary);
  return (
    <div className="grid grid-cols-2 gap-x-6 gap-y-4 border-y py-4 sm:grid-cols-4 xl:grid-cols-7">
      {buildTiles(overview, pricing).map((measure) => {
        const { inFlight = 0 } = measure;
        const value = measure.of(summary);
        const shown = (value ?? 0) - inFlight;
        const margin = measure.hasMargin ? computeMargin(shown, summary) : null;
        const trend = dropUnsettled(
          timeline.values[measure.trend],
          timeline.t,
          window.stepMs,
          window.now - (inFlight ? PROVISIONAL_MS : EXPORT_DELAY_MS),
        );
        return (
          <section key={measure.name} aria-label={measure.name} className="flex min-w-0 flex-col text-xs leading-5">
            <div className="flex items-center gap-1">
              <h2 className="truncate font-medium text-muted">{measure.name}</h2>
              <Definition of={measure.name}>{measure.about}</Definition>
            </div>
            <DrillDownLink
              window={window}
              {...(inFlight ? { to: "/uncertain" } : { settings: measure.behind })}
              className="figure self-start font-semibold text-2xl tracking-tight"
            >
              {measure.format ? measure.format(value) : formatCount(shown)}
              {margin !== null ? (
                <span className="whitespace-nowrap font-normal text-watch text-xs tracking-normal" title={basis}>
                  {" "}
                  ± {formatCount(margin)}
                </span>
              ) : basis ? (
                <EstimateTag basis={basis} />
              ) : (
                sampled && <SampledTag />
              )}
            </DrillDownLink>
            <Sparkline className="my-1 h-7 w-full" lines={[{ values: trend, color: measure.color }]} />
            {inFlight ? (
              <DrillDownLink window={window} settings={measure.behind} className="figure self-start text-muted">
                + {formatCount(inFlight)} still in flight
              </DrillDownLink>
            ) : (
              <Change measure={measure} comparison={comparison} />
            )}
            <p className="flex flex-wrap gap-x-2 text-muted">
              {measure.detail.map(([text, behind]) => (
                <DrillDownLink key={JSON.stringify(behind)} window={window} settings={behind}>
                  {text}
                </DrillDownLink>
              ))}
            </p>
          </section>
        );
      })}
    </div>
  );
}
