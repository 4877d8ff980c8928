import { Gauge, Registry } from "prom-client";
import { queryAlertOverview } from "../alerts/overview";
import { sum } from "../collections";
import { FINDING_KINDS, SEVERITIES } from "../config/alert-names";
import { queryDeadLetterSummary } from "../dead-letters/audit/summary";
import type { AppContext } from "../dead-letters/context";
import { queryDiagnosis } from "../findings/findings";
import { type DestinationStatus, queryForwarding } from "../forwarding/status";
import { parseLayerText } from "../ledger/facts/layer";
import { ATTEMPT_OUTCOMES, BACKGROUND_KINDS } from "../ledger/facts/outcomes";
import { type Portion, queryBreakdown } from "../queries/core/breakdown";
import { countUnsuccessful } from "../queries/core/figures";
import { queryHealth } from "../queries/core/health";
import { PROVISIONAL_MS } from "../queries/core/horizons";
import { type Selection, toRange } from "../queries/core/selection";
import { querySummary, readTotals } from "../queries/core/summary";
import { queryCallees } from "../queries/layers/layer-callees";
import { type LayerMeasures, toLayerMeasures } from "../queries/layers/layers";
import { queryLayerList } from "../queries/layers/list";
import { splitUncertain } from "../queries/operations/in-flight";
import { type BackgroundCounts, queryBackground } from "../queries/overview/background";
import { readLatestAcrossPartitions } from "../store/journal/partitions";
import { LabelledValues, OTHER, RisingCounters } from "./counters";

const RECENT_MS = 300_000;
const MOST_VALUES = 100;
const LATER_VALUES = 50;
/**
 * A value stands out if it has this many failures or retries. It also stands out if it has this many cases of any kind,
 * and they are at least 1% of all cases.
 */
const NOTABLE = 20;
const LONGEST_VALUE = 120;

type Samples = [labels: string[], value: number][];

const standsOut = (count: number, trouble: number, all: number): boolean =>
  trouble >= NOTABLE || count >= Math.max(NOTABLE, all / 100);

/**
 * Writes the ledger in Prometheus's text format. Counters cover the operations that started after `since`, once those
 * operations have settled.
 */
export class Metrics {
  readonly #registry = new Registry();
  readonly #counters = new RisingCounters(this.#registry);
  readonly #names = new LabelledValues<Portion>(MOST_VALUES, LATER_VALUES);
  readonly #layers = new LabelledValues<LayerMeasures>(MOST_VALUES, LATER_VALUES);
  readonly #queues = new LabelledValues<null>(MOST_VALUES, 0);

  constructor(
    private readonly since: number,
    private readonly residentBytes: () => number = process.memoryUsage.rss,
  ) {}

  get contentType(): string {
    return this.#registry.contentType;
  }

  async scrape(app: AppContext, now: number): Promise<string> {
    const from = Math.floor(this.since / 1000) * 1000;
    const settled = { from, to: Math.max(from, Math.floor((now - PROVISIONAL_MS) / 1000) * 1000) };
    await this.#collectOperations(app, settled);
    await this.#collectAttempts(app, settled);
    await this.#collectBackground(app, settled);
    await this.#collectUncertain(app, { from }, now);
    await this.#collectCurrentState(app, now);
    await this.#collectHealth(app, now);
    await this.#collectForwarding(app, now);
    return this.#registry.metrics();
  }

  #count(name: string, help: string, labels: string[], samples: Samples): void {
    this.#counters.follow(`goodput_${name}_total`, help, labels, samples);
  }

  #gauge(short: string, help: string, labelNames: string[], samples: Samples): void {
    const name = `goodput_${short}`;
    const gauge =
      (this.#registry.getSingleMetric(name) as Gauge | undefined) ??
      new Gauge({ name, help, labelNames, registers: [this.#registry] });
    gauge.reset();
    for (const [labels, value] of samples) gauge.labels(...labels).inc(value);
  }

  async #collectOperations({ store }: AppContext, settled: Selection): Promise<void> {
    const {
      outcomes: { pending, ...ended },
      ...totals
    } = await querySummary(store, settled);
    this.#count(
      "operations",
      "Operations that have ended, by outcome.",
      ["outcome"],
      Object.entries(ended).map(([outcome, count]) => [[outcome], count]),
    );
    this.#gauge(
      "pending_operations",
      "Operations that a queue accepted and no consumer has taken.",
      [],
      [[[], pending]],
    );
    this.#count(
      "exhausted_operations",
      "Operations that retried and still did not get done.",
      [],
      [[[], totals.exhausted]],
    );
    this.#count("degraded_operations", "Useful operations that needed a fallback.", [], [[[], totals.degraded]]);
    this.#count("hang_ups", "Operations whose caller hung up before the answer.", [], [[[], totals.hangUps]]);
    this.#count("conflicts", "Operations with more than one fingerprint.", [], [[[], totals.conflicts]]);
    const { values, other } = await queryBreakdown(store, settled, "name", MOST_VALUES, {
      including: this.#names.values,
    });
    const named = [
      ...values.flatMap((row) =>
        this.#names.label(row.value ?? "", row, standsOut(row.demand, row.demand - row.useful, totals.demand)),
      ),
      ...(other ? [{ value: undefined, row: other, sign: 1 }] : []),
    ].map(({ value = OTHER, ...rest }) => ({ ...rest, labels: [value.slice(0, LONGEST_VALUE)] }));
    this.#count(
      "demand",
      "Operations started, by name.",
      ["name"],
      named.map(({ labels, row, sign }) => [labels, sign * row.demand]),
    );
    this.#count(
      "useful",
      "Operations that were useful, by name.",
      ["name"],
      named.map(({ labels, row, sign }) => [labels, sign * row.useful]),
    );
    this.#count(
      "client_errors",
      "Useful operations that were answered with a 4xx, by name.",
      ["name"],
      named.map(({ labels, row, sign }) => [labels, sign * row.clientErrors]),
    );
  }

  async #collectAttempts({ store }: AppContext, settled: Selection): Promise<void> {
    const { listed, other } = await queryLayerList(
      store,
      settled,
      { limit: MOST_VALUES, including: this.#layers.values },
      [],
    );
    const own = listed.map(({ text, row }) => ({ text, row: toLayerMeasures(readTotals(row)) }));
    const rest = other ? [{ value: undefined, row: toLayerMeasures(readTotals(other.row)), sign: 1 }] : [];
    const all = sum([...own, ...rest].map(({ row }) => row.attempts));
    const rows = [
      ...own.flatMap(({ text, row }) => {
        const trouble = row.retries + countUnsuccessful(row);
        return this.#layers.label(text, row, standsOut(row.attempts, trouble, all));
      }),
      ...rest,
    ].map(({ value, ...counted }) => {
      const { from, to } = value === undefined ? { from: OTHER, to: OTHER } : parseLayerText(value);
      return { ...counted, labels: [from ?? "", to].map((name) => name.slice(0, LONGEST_VALUE)) };
    });
    const labelled = new Set(this.#layers.values);
    const named = await queryCallees(
      store,
      settled,
      listed.filter(({ text }) => labelled.has(text)),
    );
    // A name can change, so it is not a label of the counters. A new label value would start a new series.
    this.#gauge(
      "layer_info",
      "Always 1. It gives the name of each layer's callee.",
      ["from", "to", "callee"],
      named.map(({ from, to, callee }) => [[from ?? "", to, callee].map((name) => name.slice(0, LONGEST_VALUE)), 1]),
    );
    this.#count(
      "attempts",
      "Attempts, by layer and outcome.",
      ["from", "to", "outcome"],
      rows.flatMap(({ row, labels, sign }) =>
        ATTEMPT_OUTCOMES.map((outcome): Samples[number] => [[...labels, outcome], sign * row.attemptOutcomes[outcome]]),
      ),
    );
    const countByLayer = (name: string, help: string, read: (row: LayerMeasures) => number): void =>
      this.#count(
        name,
        help,
        ["from", "to"],
        rows.map(({ row, labels, sign }) => [labels, sign * read(row)]),
      );
    countByLayer("steps", "Calls that operations needed. Attempts over steps is amplification.", ({ steps }) => steps);
    countByLayer("retries", "Attempts that their own caller was repeating.", ({ retries }) => retries);
    countByLayer("work_seconds", "Time spent on admitted attempts.", ({ workMs }) => workMs / 1000);
    countByLayer("wasted_work_seconds", "Work that served no useful result.", ({ wastedMs }) => wastedMs / 1000);
    countByLayer(
      "after_deadline_seconds",
      "Work that ran past its deadline.",
      ({ afterDeadlineMs }) => afterDeadlineMs / 1000,
    );
    countByLayer("duplicate_effects", "Effects that were committed again.", ({ duplicateEffects }) => duplicateEffects);
    countByLayer("cost", "The cost of priced attempts, in the configured unit.", ({ cost }) => cost);
  }

  async #collectBackground({ store }: AppContext, settled: Selection): Promise<void> {
    const { kinds } = await queryBackground(store, settled);
    // Every kind has a series from the start, so that `increase` sees its first failure.
    const countByKind = (name: string, help: string, read: (counts: BackgroundCounts) => number): void =>
      this.#count(
        `background_${name}`,
        help,
        ["kind"],
        [
          ...BACKGROUND_KINDS.map((kind): Samples[number] => [[kind], 0]),
          ...kinds.map((counts): Samples[number] => [[counts.kind], read(counts)]),
        ],
      );
    countByKind("runs", "Runs of background work, which is not demand.", ({ runs }) => runs);
    countByKind("failures", "Runs of background work that failed.", ({ failures }) => failures);
    countByKind("attempts", "Attempts that background work made.", ({ attempts }) => attempts);
    countByKind("work_seconds", "Time spent on those attempts.", ({ workMs }) => workMs / 1000);
  }

  async #collectUncertain({ store }: AppContext, sinceStart: Selection, now: number): Promise<void> {
    const { inFlight, needingDecision } = await splitUncertain(store, sinceStart, now);
    this.#gauge(
      "uncertain_operations",
      "Uncertain operations that are still in flight, and those that a person must decide.",
      ["state"],
      [
        [["in_flight"], inFlight],
        [["needing_decision"], needingDecision],
      ],
    );
  }

  async #collectCurrentState(app: AppContext, now: number): Promise<void> {
    const recent = { from: Math.floor((now - RECENT_MS) / 1000) * 1000, to: now };
    const times = Object.entries((await querySummary(app.store, recent)).timeToUsefulMs);
    this.#gauge(
      "time_to_useful_seconds",
      "Over the last five minutes.",
      ["percentile"],
      times.flatMap(([name, ms]): Samples => (ms === null ? [] : [[[name], ms / 1000]])),
    );
    const lasting = (await queryDiagnosis(app, recent, now)).findings.filter(({ endedAt }) => endedAt === null);
    this.#gauge(
      "findings",
      "Findings that last.",
      ["kind"],
      FINDING_KINDS.map((kind) => [[kind], lasting.filter((finding) => finding.kind === kind).length]),
    );
    const { queues } = await queryDeadLetterSummary(app, undefined, now);
    const own = queues.filter(({ queue }) => this.#queues.label(queue, null, false)[0]?.value !== undefined);
    const rest = queues.filter((each) => !own.includes(each));
    const groups = [
      ...own.map((each) => [each.queue, [each]] as const),
      ...(rest.length ? [[OTHER, rest] as const] : []),
    ];
    this.#gauge(
      "dead_letters",
      "Open dead letters.",
      ["queue"],
      groups.map(([name, some]) => [[name], sum(some.map(({ depth }) => depth))]),
    );
    this.#gauge(
      "dead_letter_age_seconds",
      "The age of the oldest open dead letter. If a time of death is unknown, this is a lower bound, from the first sighting.",
      ["queue"],
      groups.map(([name, some]) => [
        [name],
        (now - Math.min(...some.flatMap(({ oldestAt, undated }) => [oldestAt ?? now, undated.firstSeenAt ?? now]))) /
          1000,
      ]),
    );
    const { open, channels } = await queryAlertOverview(app, { limit: 1 }, now);
    this.#gauge(
      "incidents",
      "Open incidents.",
      ["severity"],
      SEVERITIES.map((severity) => [[severity], open.filter((incident) => incident.severity === severity).length]),
    );
    this.#gauge(
      "outbox_notices",
      "Notices that wait to be delivered.",
      ["channel"],
      channels.map(({ name, waiting }) => [[name], waiting]),
    );
  }

  async #collectForwarding({ store, config }: AppContext, now: number): Promise<void> {
    const { destinations } = await queryForwarding(store, config, now);
    this.#count(
      "forward_spans",
      "Spans that were read for a destination (received), and what became of them.",
      ["destination", "result"],
      destinations.flatMap(({ name, counts }) =>
        Object.entries(counts).map(([result, count]): Samples[number] => [[name, result], count]),
      ),
    );
    const gauge = (name: string, help: string, read: (status: DestinationStatus) => number): void =>
      this.#gauge(
        `forward_${name}`,
        help,
        ["destination"],
        destinations.map((each) => [[each.name], read(each)]),
      );
    gauge("lag_seconds", "How long the oldest span that waits has been due.", ({ lagMs }) => lagMs / 1000);
    gauge("failing", "1 while the destination does not take spans.", ({ failure }) => Number(failure !== null));
  }

  async #collectHealth({ store }: AppContext, now: number): Promise<void> {
    const { spans, backlog, setAside, fault } = await queryHealth(store, now);
    const refusals = await store.journal.refusals(toRange({ from: this.since - 1000 }));
    this.#count("spans", "Distinct spans taken in.", [], [[[], spans]]);
    this.#count(
      "refusals",
      "Requests asked to come again (overloaded) or refused, and single bad spans.",
      ["kind"],
      [
        ...["overloaded", "refused", "badSpans"].map((kind): Samples[number] => [[kind], 0]),
        ...refusals.map(({ kind, count }): Samples[number] => [[kind], count]),
      ],
    );
    this.#gauge("backlog_spans", "Spans that are stored and not yet counted.", [], [[[], backlog]]);
    this.#gauge("set_aside_spans", "Spans that are stored and cannot be counted.", [], [[[], setAside]]);
    this.#gauge("write_failing", "1 while writes fail.", [], [[[], Number(fault !== null)]]);
    this.#gauge(
      "last_span_timestamp_seconds",
      "When a sender was last heard from, or 0.",
      [],
      [[[], (await readLatestAcrossPartitions(store, (journal) => journal.lastReceived())) / 1e6]],
    );
    this.#gauge("resident_memory_bytes", "Of the server and its query process.", [], [[[], this.residentBytes()]]);
  }
}
