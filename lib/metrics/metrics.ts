import { Gauge, Registry } from "prom-client";
import { board } from "../alerts/board";
import { sum } from "../collections";
import type { Desk } from "../dead-letters/desk";
import { deadLetterSummary } from "../dead-letters/summary";
import { KINDS, SEVERITIES } from "../findings/finding";
import { diagnosisOf } from "../findings/findings";
import { layerParameter } from "../ledger/layer";
import { ATTEMPT_OUTCOMES } from "../ledger/outcomes";
import { breakdown } from "../queries/breakdown";
import { health } from "../queries/health";
import { PROVISIONAL_MS } from "../queries/horizons";
import { type LayerRow, layers } from "../queries/layers";
import { rangeOf, type Selection } from "../queries/selection";
import { summary } from "../queries/summary";
import { latestIn } from "../store/lanes";
import { BoundedValues, OTHER, RisingCounters } from "./counters";

const RECENT_MS = 300_000;
const MOST_VALUES = 100;
const LONGEST_VALUE = 120;

type Samples = [labels: string[], value: number][];

/** The ledger in Prometheus's text format. Counters cover the operations that started since `since`, once they have settled. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #counters = new RisingCounters(this.#registry);
  readonly #names = new BoundedValues(MOST_VALUES);
  readonly #layers = new BoundedValues(MOST_VALUES);
  readonly #queues = new BoundedValues(MOST_VALUES);

  constructor(
    private readonly since: number,
    private readonly residentBytes: () => number = process.memoryUsage.rss,
  ) {}

  get contentType(): string {
    return this.#registry.contentType;
  }

  async scrape(desk: Desk, now: number): Promise<string> {
    const from = Math.floor(this.since / 1000) * 1000;
    const settled = { from, to: Math.max(from, Math.floor((now - PROVISIONAL_MS) / 1000) * 1000) };
    await this.#operations(desk, settled);
    await this.#attempts(desk, settled);
    await this.#present(desk, now);
    await this.#collector(desk, now);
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

  async #operations({ store }: Desk, settled: Selection): Promise<void> {
    const {
      outcomes: { pending, ...ended },
      ...totals
    } = await summary(store, settled);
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
    this.#count("conflicts", "Operations with more than one fingerprint.", [], [[[], totals.conflicts]]);
    const named = (await breakdown(store, settled, "name", Infinity)).values.map((row) => {
      const name = (row.value ?? "").slice(0, LONGEST_VALUE);
      return { ...row, labels: [this.#names.admits(name) ? name : OTHER] };
    });
    this.#count(
      "demand",
      "Operations started, by name.",
      ["name"],
      named.map(({ labels, demand }) => [labels, demand]),
    );
    this.#count(
      "useful",
      "Operations that were useful, by name.",
      ["name"],
      named.map(({ labels, useful }) => [labels, useful]),
    );
  }

  async #attempts({ store }: Desk, settled: Selection): Promise<void> {
    const rows = (await layers(store, settled, Infinity)).layers.map((row) => ({
      row,
      labels: this.#layers.admits(layerParameter(row))
        ? [row.from ?? "", row.to].map((name) => name.slice(0, LONGEST_VALUE))
        : [OTHER, OTHER],
    }));
    this.#count(
      "attempts",
      "Attempts, by layer and outcome.",
      ["from", "to", "outcome"],
      rows.flatMap(({ row, labels }) =>
        ATTEMPT_OUTCOMES.map((outcome): Samples[number] => [[...labels, outcome], row.attemptOutcomes[outcome]]),
      ),
    );
    const byLayer = (name: string, help: string, read: (row: LayerRow) => number): void =>
      this.#count(
        name,
        help,
        ["from", "to"],
        rows.map(({ row, labels }) => [labels, read(row)]),
      );
    byLayer("steps", "Calls that operations needed. Attempts over steps is amplification.", ({ steps }) => steps);
    byLayer("retries", "Attempts that their own caller was repeating.", ({ retries }) => retries);
    byLayer("work_seconds", "Time spent on admitted attempts.", ({ workMs }) => workMs / 1000);
    byLayer("wasted_work_seconds", "Work that served no useful result.", ({ wastedMs }) => wastedMs / 1000);
    byLayer(
      "after_deadline_seconds",
      "Work that ran past its deadline.",
      ({ afterDeadlineMs }) => afterDeadlineMs / 1000,
    );
    byLayer("duplicate_effects", "Effects that were committed again.", ({ duplicateEffects }) => duplicateEffects);
    byLayer("cost", "The cost of priced attempts, in the configured unit.", ({ cost }) => cost);
  }

  async #present(desk: Desk, now: number): Promise<void> {
    const recent = { from: Math.floor((now - RECENT_MS) / 1000) * 1000, to: now };
    const times = Object.entries((await summary(desk.store, recent)).timeToUsefulMs);
    this.#gauge(
      "time_to_useful_seconds",
      "Over the last five minutes.",
      ["percentile"],
      times.flatMap(([name, ms]): Samples => (ms === null ? [] : [[[name], ms / 1000]])),
    );
    const lasting = (await diagnosisOf(desk, recent, now)).findings.filter(({ endedAt }) => endedAt === null);
    this.#gauge(
      "findings",
      "Findings that last.",
      ["kind"],
      KINDS.map((kind) => [[kind], lasting.filter((finding) => finding.kind === kind).length]),
    );
    const { queues } = await deadLetterSummary(desk, undefined, now);
    const own = queues.filter(({ queue }) => this.#queues.admits(queue));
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
      "The age of the oldest open dead letter.",
      ["queue"],
      groups.map(([name, some]) => [[name], (now - Math.min(...some.map(({ oldestAt }) => oldestAt ?? now))) / 1000]),
    );
    const { open, channels } = await board(desk, { limit: 1 }, now);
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

  async #collector({ store }: Desk, now: number): Promise<void> {
    const { spans, backlog, setAside, fault } = await health(store, now);
    const refusals = await store.journal.refusals(rangeOf({ from: this.since - 1000 }));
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
      [[[], (await latestIn(store, (lane) => lane.lastReceived())) / 1e6]],
    );
    this.#gauge("resident_memory_bytes", "Of the server and its query process.", [], [[[], this.residentBytes()]]);
  }
}
