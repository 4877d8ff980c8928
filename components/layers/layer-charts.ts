import { formatDuration, formatNumber, formatRate, formatShare } from "@/lib/format";
import type { ChartProps } from "../charts/chart";
import { ATTEMPTS, INK } from "../charts/series";
import { OUTCOME_STYLES } from "../outcome";

export const PLACES = [
  {
    name: "admission",
    label: "admission",
    about: "being refused, or on the way there and back",
    color: OUTCOME_STYLES.rejected.color,
  },
  { name: "waiting", label: "waiting", about: "in a queue, or for a connection", color: OUTCOME_STYLES.late.color },
  { name: "executing", label: "executing", about: "in the callee itself", color: "var(--neutral)" },
  {
    name: "inDependency",
    label: "in a dependency",
    about: "in the calls that it makes",
    color: OUTCOME_STYLES.unsent.color,
  },
] as const;

export const PLACES_CHART: ChartProps = {
  title: "Where the work is",
  about:
    "The mean number of this layer's attempts in each place at once, by when their operations started. Waiting is known from attempt.queued_ms, from the gap between a message's producer and its consumer, or from a connection pool's span.",
  format: formatNumber,
  stacked: true,
  behind: { sort: "work" },
  series: PLACES.map(({ name, label, color }) => ({ key: `place.${name}`, label, color })),
};

const percentiles = (name: string): ChartProps["series"] => [
  { key: `${name}P50`, label: "p50", color: INK },
  { key: `${name}P99`, label: "p99", color: "var(--muted)", dash: "2 3" },
];

export const LATENCY_CHART: ChartProps = {
  title: "Latency",
  about: "How long each attempt took, as its caller saw it, within 4%.",
  format: formatDuration,
  behind: { sort: "work" },
  series: percentiles("latency"),
};

/** Each of these charts is drawn only if the layer's spans carry the chart's attribute. */
export const REPORTED_CHARTS: (ChartProps & { attribute: string })[] = [
  {
    attribute: "breaker.state",
    title: "Breaker state",
    about: "Attempts by the state in which they found the circuit breaker.",
    format: formatRate,
    stacked: true,
    series: [
      { key: "breaker.closed", label: "closed", color: "var(--pending)" },
      { key: "breaker.half_open", label: "half open", color: OUTCOME_STYLES.late.color },
      { key: "breaker.open", label: "open", color: OUTCOME_STYLES.rejected.color, behind: { with: "refusal" } },
    ],
  },
  {
    attribute: "bulkhead.active and .limit",
    title: "Bulkhead use",
    about: "The mean share of the bulkhead that attempts found in use.",
    format: formatShare,
    top: 1,
    series: [{ key: "bulkheadUse", label: "in use", color: INK }],
  },
  {
    attribute: "queue.depth",
    title: "Queue depth",
    about: "The mean depth of the queue, as attempts found it.",
    format: formatNumber,
    series: [{ key: "queueDepth", label: "depth", color: INK }],
  },
  {
    attribute: "attempt.queued_ms",
    title: "Queue age",
    about: "How long attempts had waited when their turn came, within 4%.",
    format: formatDuration,
    series: percentiles("waited"),
  },
  {
    attribute: "attempt.kind=fallback",
    title: "Fallbacks",
    about: "Attempts in this layer that stood in for another which had failed.",
    format: formatRate,
    behind: { with: "degraded" },
    series: [{ key: "fallbacks", label: "fallbacks", color: ATTEMPTS }],
  },
];
