import { sum } from "../collections";
import { describeHarmCount, type Finding } from "../findings/finding";
import { describeOmissions } from "../findings/omissions";
import {
  capitalise,
  formatCount,
  formatDuration,
  formatLayer,
  formatNumber,
  formatShare,
  formatTimes,
  makeLayerFormatter,
  plural,
} from "../format";
import { DIMENSIONS } from "../ledger/dimensions";
import { toLayerParameter } from "../ledger/facts/layer";
import { explainEstimates } from "../queries/core/estimates";
import {
  afterDeadlineShare,
  amplification,
  clientErrorShare,
  costPerUseful,
  wastedShare,
} from "../queries/core/figures";
import { EXACT_MS } from "../queries/core/time-resolution";
import type { LayerMeasures, LayerRow } from "../queries/layers/layers";
import { describeChange } from "../queries/overview/changes";
import { describeResubmits, isWorthSaying } from "../queries/resubmits/words";
import { describeBackground, describeSuspect, tabulateBackground } from "./background";
import { buildCharts, type ChartBlock } from "./charts";
import type { Report } from "./report";

const LAYERS_LISTED = 50;

/** One part of a report, independent of the output format. All text is plain, and each format escapes it. */
export type ReportBlock =
  | { heading: string; level: 1 | 2 | 3 }
  | { text: string }
  /** The first row is the header. The first `words` columns hold text, and the other columns hold figures. */
  | { table: string[][]; words: number }
  | ChartBlock;

export const formatUtcTime = (time: number): string => new Date(time).toISOString().slice(0, 19).replace("T", " ");

const formatCounts = (counts: Record<string, number>): string =>
  Object.entries(counts)
    .flatMap(([outcome, count]) => (count ? `${formatCount(count)} ${outcome.replace("dL", "d-l")}` : []))
    .join(", ") || "none";

function buildOpening({ overview, selection, layers, background, summary }: Report): ReportBlock[] {
  if (!overview)
    return [{ text: `No operation started.${background?.runs ? " There was only background work." : ""}` }];
  const { window, headline, refusals } = overview;
  const filters = [
    ...DIMENSIONS.flatMap((name) => (selection[name] === undefined ? [] : `${name} ${selection[name]}`)),
    ...(selection.layer ? [formatLayer(layers[0] ?? { ...selection.layer, callee: selection.layer.to })] : []),
  ];
  const words = headline.phrases.map((phrase) =>
    typeof phrase === "string" ? phrase : "time" in phrase ? formatUtcTime(phrase.time).slice(11) : formatLayer(phrase),
  );
  return [
    `${formatUtcTime(window.from)} to ${formatUtcTime(window.to)} UTC${filters.length ? `, for ${filters.join(", ")}` : ""}.`,
    words.join(""),
    window.resolutionMs > EXACT_MS &&
      `Some of this time is sealed, and is known only to ${formatDuration(window.resolutionMs)}.`,
    explainEstimates(summary) ??
      (summary.sampled > 0 &&
        `${formatCount(summary.sampled)} of these operations were sampled, so only what was kept is counted.`),
    refusals.overloaded + refusals.refused + refusals.badSpans > 0 &&
      "The collector turned some spans away in this time, so the numbers may be short.",
  ].flatMap((text) => (text ? { text } : []));
}

function buildMeasures({ summary: totals, unit }: Report): ReportBlock {
  const { cost, workMs, timeToUsefulMs: times, outcomes } = totals;
  const priced = cost.pricedShare === 1 ? "" : `, with ${formatShare(cost.pricedShare)} of attempts priced`;
  const unconfirmed = totals.unconfirmed
    ? `, and unknown for ${plural(totals.unconfirmed, "slow answer")}, which the figures count as useful`
    : "";
  return {
    words: 2,
    table: [
      ["Measure", "Value"],
      ["Demand", `${formatCount(totals.demand)}: ${formatCounts(outcomes)}`],
      ["Attempts", `${formatCount(totals.attempts)}: ${formatCounts(totals.attemptOutcomes)}`],
      ["Amplification", `${formatTimes(totals.amplification)} over ${plural(totals.steps, "step")}`],
      [
        "Work",
        `${formatDuration(workMs)}, of which ${formatShare(wastedShare(totals))} was wasted and ${formatShare(afterDeadlineShare(totals))} past its deadline`,
      ],
      ["Degraded results", formatCount(totals.degraded)],
      [
        "4xx answers",
        `${formatCount(totals.clientErrors)} of the useful results, ${formatShare(clientErrorShare(totals))} of demand`,
      ],
      ["Callers that hung up", formatCount(totals.hangUps) + unconfirmed],
      [
        "Duplicate effects",
        `${formatCount(totals.duplicateEffects)}, and ${formatCount(totals.possibleDuplicates)} possible`,
      ],
      [
        "Time to useful",
        `p50 ${formatDuration(times.p50)}, p90 ${formatDuration(times.p90)}, p99 ${formatDuration(times.p99)}`,
      ],
      [
        "Cost per useful result",
        cost.pricedShare
          ? `${formatNumber(cost.perUseful)} ${unit ?? "units"}${priced}`
          : `${formatDuration(costPerUseful(workMs, outcomes.useful))} of work`,
      ],
    ],
  };
}

function buildFinding({
  title,
  action,
  severity,
  kind,
  cause,
  startedAt,
  endedAt,
  harm,
  wholeHarm,
  examples,
}: Finding): ReportBlock[] {
  const when = `from ${formatUtcTime(startedAt)}${endedAt === null ? ", and it goes on" : ` for ${formatDuration(endedAt - startedAt)}`}`;
  if (cause !== null) return [{ text: `Symptom: ${title}. ${action}` }];
  const harmed = `${describeHarmCount({ harm, wholeHarm })}${examples.length ? `; see ${examples.map(({ id }) => id).join(", ")}` : ""}`;
  return [
    { heading: title, level: 3 },
    { text: `${kind}, ${severity}, ${when}. ${harmed}.` },
    { text: `What to change: ${action}` },
  ];
}

/** Joins the stories of all incidents with the other changes and with the alerts. */
function buildTimeline({ overview, incidents }: Report): ReportBlock[] {
  const told = incidents.flatMap(({ story }) => story);
  const events = [
    ...told,
    ...(overview?.changes ?? [])
      .map((change) => ({ at: change.t, kind: "change", text: describeChange(change) }))
      .filter((change) => !told.some(({ text }) => text.startsWith(change.text))),
    ...(overview?.alerted ?? []).flatMap(({ log }) =>
      log.map(({ at, rule, text }) => ({ at, kind: "alert", text: `${rule}: ${text}` })),
    ),
  ];
  // Two incidents that are close together can both tell of one change.
  const distinct = new Map(events.map((event) => [`${event.at} ${event.text}`, event]));
  const rows = [...distinct.values()]
    .sort((a, b) => a.at - b.at)
    .map(({ at, kind, text }) => [formatUtcTime(at), capitalise(kind), text]);
  return rows.length > 0
    ? [
        { heading: "Timeline", level: 2 },
        { table: [["UTC", "Event", "What happened"], ...rows], words: 3 },
      ]
    : [];
}

/** Lists the busiest layers and the layers with a finding, and adds one row for the rest. */
function buildLayerTable({ layers, otherLayers, findings }: Report): ReportBlock[] {
  const atFault = new Set(findings.flatMap(({ from, to }) => (to === null ? [] : toLayerParameter({ from, to }))));
  const isListed = (row: LayerRow, at: number): boolean => at < LAYERS_LISTED || atFault.has(toLayerParameter(row));
  const rest = layers.filter((row, at) => !isListed(row, at));
  const toRow = (name: string, some: LayerMeasures[]): string[] => {
    const total = (measure: "steps" | "attempts" | "admitted"): number => sum(some.map((each) => each[measure]));
    const counts = [total("steps"), total("attempts"), total("admitted")];
    return [
      name,
      ...counts.map(formatCount),
      formatTimes(amplification({ attempts: total("attempts"), steps: total("steps") })),
    ];
  };
  const writeLayer = makeLayerFormatter(layers);
  const rows = layers.filter(isListed).map((row) => toRow(writeLayer(row), [row]));
  const others = rest.length + (otherLayers?.layers ?? 0);
  if (others > 0) rows.push(toRow(plural(others, "other layer"), otherLayers ? [...rest, otherLayers] : rest));
  return [
    { heading: "Layers", level: 2 },
    { table: [["Layer", "Steps", "Attempts", "Admitted", "Amplification"], ...rows], words: 1 },
  ];
}

const buildBackground = ({ background }: Report): ReportBlock[] =>
  background?.runs
    ? [
        { heading: "Background work", level: 2 },
        { text: describeBackground(background) },
        { table: tabulateBackground(background), words: 3 },
      ]
    : [];

export const buildReportBlocks = (report: Report): ReportBlock[] => [
  { heading: "Goodput report", level: 1 },
  ...buildOpening(report),
  ...report.suspects.map((suspect) => ({ text: describeSuspect(suspect) })),
  buildMeasures(report),
  ...(isWorthSaying(report.summary, report.resubmits.estimate) ? [{ text: describeResubmits(report.resubmits) }] : []),
  ...(report.overview ? buildCharts(report.overview.timeline) : []),
  ...buildTimeline(report),
  { heading: "Findings", level: 2 },
  ...(report.findings.length > 0 ? report.findings.flatMap(buildFinding) : [{ text: "None." }]),
  ...[describeOmissions(report.omitted)].flatMap((text) => (text ? { text } : [])),
  ...buildLayerTable(report),
  ...buildBackground(report),
];
