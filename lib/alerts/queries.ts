import { groupBy, sum } from "../collections";
import type { AlertRule } from "../config/alerts";
import type { AppContext } from "../dead-letters/context";
import { LULL_MS } from "../findings/episodes";
import type { Finding } from "../findings/finding";
import { queryDiagnosis } from "../findings/findings";
import { type Layer, parseLayerParameter, parseLayerText } from "../ledger/facts/layer";
import { missingParentShare } from "../queries/core/figures";
import { queryHealth } from "../queries/core/health";
import { EXPORT_DELAY_MS } from "../queries/core/horizons";
import { millis, resolveLayerId, type Selection, toRange } from "../queries/core/selection";
import { querySummary, readTotals, type Summary, type Totals } from "../queries/core/summary";
import { calleeName, loadTraitCounts } from "../queries/core/traits";
import { layerList } from "../queries/layers/list";
import { LayerRanks } from "../queries/layers/ranks";
import { latestAcrossPartitions } from "../store/journal/partitions";

const RECENT_MS = 60_000;
const DIAGNOSED_MS = 300_000;
const MOST_WATCHED = 200;
const LAYERS_SURVEYED = 500;
/** With accounting further behind than this, the latest numbers are short. */
const NOTABLE_BACKLOG = 100_000;

export type AlertLayer = Layer & { service: string | null; totals: Totals };

export type AlertSelection = Selection & { from: number; to: number };

/** What one evaluation asks of the books. Each question is answered once, however many rules ask it. */
export class AlertQueries {
  readonly #answers = new Map<string, Promise<unknown>>();
  readonly settled: number;

  /** `watchingSince` is when this process began to evaluate, and `alerted` has the layers that alerts are about. */
  constructor(
    readonly app: AppContext,
    readonly now: number,
    readonly watchingSince: number,
    private readonly alerted: string[],
  ) {
    this.settled = Math.floor((now - EXPORT_DELAY_MS) / 1000) * 1000;
  }

  once<T>(question: unknown, answer: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(question);
    if (!this.#answers.has(key)) this.#answers.set(key, answer());
    return this.#answers.get(key) as Promise<T>;
  }

  /** A rule's window. It starts after anything that was imported, which is history however recent. */
  async windowOf({ over, where = {} }: Pick<AlertRule, "over" | "where">): Promise<AlertSelection> {
    const { queue: _, layer, ...dimensions } = where;
    const [from, to] = [this.settled - over, this.settled];
    const imported = await this.once(["imported", over], () =>
      latestAcrossPartitions(this.app.store, (journal) => journal.importedUntil(toRange({ from, to }))),
    );
    const start = Math.min(to, Math.max(from, Math.floor(millis(imported) / 1000 + 1) * 1000));
    return { ...dimensions, layer: layer === undefined ? undefined : parseLayerParameter(layer), from: start, to };
  }

  summary(window: AlertSelection): Promise<Summary> {
    return this.once(["summary", window], () => querySummary(this.app.store, window));
  }

  /** The busiest layers and the worst, without their errors, of which there may be any number. */
  layers(window: AlertSelection): Promise<AlertLayer[]> {
    return this.once(["layers", window], async () => {
      const { store } = this.app;
      const { aggregates, listed } = await layerList(store, window, { limit: LAYERS_SURVEYED }, ["traits"]);
      const traits = groupBy(await loadTraitCounts(store, aggregates.traits, ["service"]), ({ layer }) => layer);
      return listed.map(({ stringId, text, row }) => ({
        ...parseLayerText(text),
        service: calleeName(traits.get(stringId) ?? []),
        totals: readTotals(row),
      }));
    });
  }

  /** Those that last, and go on past anything imported. */
  async findings(where: AlertRule["where"], over = DIAGNOSED_MS): Promise<Finding[]> {
    const window = await this.windowOf({ over, where });
    if (window.to - window.from < Math.min(over, 2 * LULL_MS)) return [];
    const { findings } = await this.once(["findings", window], () =>
      queryDiagnosis(this.app, window, this.now, this.#watched()),
    );
    return findings.filter(({ endedAt }) => endedAt === null);
  }

  /** An alert must not look recovered only because worse layers have crowded its own out. */
  #watched(): Layer[] {
    return this.alerted.slice(0, MOST_WATCHED).flatMap((layer) => parseLayerParameter(layer) ?? []);
  }

  /** Those of the alerts' layers that have an attempt in a window. */
  async #heardIn(window: AlertSelection): Promise<Set<string>> {
    const heard = new Set<string>();
    if (this.alerted.length === 0) return heard;
    const { store } = this.app;
    const ranks = await LayerRanks.of(store, window, false);
    for (const layer of this.alerted)
      if (ranks.has((await resolveLayerId(store, { layer: parseLayerParameter(layer) })) ?? 0)) heard.add(layer);
    return heard;
  }

  /** When a sender was last heard from, or 0. */
  heardAt(): Promise<number> {
    return this.once("heard", async () =>
      millis(await latestAcrossPartitions(this.app.store, (journal) => journal.lastReceived())),
    );
  }

  /** Why what looks like a recovery may be only spans going missing, from everywhere or from one layer. */
  loss(): Promise<(layer: string | null) => string | null> {
    return this.once("loss", async () => {
      const { store } = this.app;
      const recent = { from: this.settled - RECENT_MS, to: this.settled };
      const [lately, earlier] = [
        await this.summary(recent),
        await this.summary({ from: this.settled - 3_600_000, to: recent.from }),
      ];
      const refusals = await store.journal.refusals(toRange({ from: recent.from }));
      const badSpans = sum(refusals.map(({ kind, count }) => (kind === "badSpans" ? count : 0)));
      const orphaned = (summary: Summary): number => missingParentShare(summary) ?? 0;
      const { fault, backlog } = await queryHealth(store, this.now);
      const causes: [boolean, string][] = [
        [fault !== null, "Goodput cannot write"],
        [backlog > NOTABLE_BACKLOG, "accounting is behind"],
        [
          refusals.some(({ kind }) => kind !== "badSpans") || badSpans > lately.attempts / 100,
          "spans are being turned away",
        ],
        [lately.demand === 0, "no spans are arriving"],
        [orphaned(lately) > orphaned(earlier) + 0.1, "spans are going missing"],
      ];
      const heard = await this.#heardIn(recent);
      return (layer) =>
        causes.find(([holds]) => holds)?.[1] ??
        (layer === null || heard.has(layer) ? null : "its layer sends no spans");
    });
  }
}
