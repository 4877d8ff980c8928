import { sum } from "../collections";
import type { MeasureName } from "../config/alert-names";
import type { AlertRule } from "../config/alerts";
import type { AppContext } from "../dead-letters/context";
import { LULL_MS } from "../findings/episodes";
import { type Examination, examineWindow } from "../findings/findings";
import { type Layer, parseLayerParameter, toLayerParameter } from "../ledger/facts/layer";
import { countArrived } from "../queries/core/estimates";
import { countUnsuccessful, missingParentShare } from "../queries/core/figures";
import { queryHealth } from "../queries/core/health";
import { EXPORT_DELAY_MS } from "../queries/core/horizons";
import { resolveLayerId, type Selection, toMillis, toRange } from "../queries/core/selection";
import { querySummary, readTotals, type Summary, type Totals } from "../queries/core/summary";
import { loadTraitCounts } from "../queries/core/traits";
import { CALLEE_TRAITS, type Callee } from "../queries/layers/callee";
import { addCallees } from "../queries/layers/layer-callees";
import { queryLayerList } from "../queries/layers/list";
import { LayerRanks } from "../queries/layers/ranks";
import { readLatestAcrossPartitions } from "../store/journal/partitions";
import type { Alert } from "./state";

const RECENT_MS = 60_000;
export const DIAGNOSED_MS = 300_000;
const MOST_WATCHED = 200;
const LAYERS_SURVEYED = 500;
/** If more spans than this wait to be counted, the latest numbers are too low. */
const NOTABLE_BACKLOG = 100_000;

type AlertLayer = Layer & Callee & { totals: Totals };

export type AlertSelection = Selection & { from: number; to: number };

/** The queries of one evaluation of the rules. Each query runs once, however many rules need it. */
export class AlertQueries {
  readonly #answers = new Map<string, Promise<unknown>>();
  /** The layers that have an alert. */
  readonly #alerted: string[];
  readonly settled: number;

  /** `watchingSince` is when this process began to evaluate rules. `alerts` are those of the last evaluation. */
  constructor(
    readonly app: AppContext,
    readonly now: number,
    readonly watchingSince: number,
    readonly alerts: Alert[],
  ) {
    this.#alerted = [...new Set(alerts.flatMap(({ layer }) => layer ?? []))];
    this.settled = Math.floor((now - EXPORT_DELAY_MS) / 1000) * 1000;
  }

  once<T>(query: unknown, answer: () => Promise<T>): Promise<T> {
    const key = JSON.stringify(query);
    if (!this.#answers.has(key)) this.#answers.set(key, answer());
    return this.#answers.get(key) as Promise<T>;
  }

  /**
   * Returns a rule's window, moved back by `lagMs`. The window starts after any imported data, which counts as history even if it is recent.
   */
  async resolveWindow({ over, where = {} }: Pick<AlertRule, "over" | "where">, lagMs = 0): Promise<AlertSelection> {
    const { queue: _, layer, ...dimensions } = where;
    const [from, to] = [this.settled - lagMs - over, this.settled - lagMs];
    const imported = await this.once(["imported", from, to], () =>
      readLatestAcrossPartitions(this.app.store, (partition) => partition.importedUntil(toRange({ from, to }))),
    );
    const start = Math.min(to, Math.max(from, Math.floor(toMillis(imported) / 1000 + 1) * 1000));
    return {
      ...dimensions,
      layer: layer === undefined ? undefined : parseLayerParameter(layer),
      from: start,
      to,
      estimated: true,
    };
  }

  summary(window: AlertSelection): Promise<Summary> {
    return this.once(["summary", window], () => querySummary(this.app.store, { ...window, estimated: true }));
  }

  /** Returns the busiest layers and the worst. Their errors are not read, because there may be any number of errors. */
  #listLayers(window: AlertSelection): Promise<AlertLayer[]> {
    return this.once(["layers", window], async () => {
      const { store } = this.app;
      const { aggregates, listed } = await queryLayerList(store, window, { limit: LAYERS_SURVEYED }, ["traits"]);
      const traits = await loadTraitCounts(store, aggregates.traits, [...CALLEE_TRAITS]);
      const named = await addCallees(store, listed, traits, window.from);
      return named.map(({ row, ...layer }) => ({ ...layer, totals: readTotals(row) }));
    });
  }

  /** Returns the layer with the most trouble of the kind that `measure` counts, and the service names in that layer. */
  async findTroubledLayer(
    window: AlertSelection,
    measure: MeasureName,
  ): Promise<{ layer: string | null; names: string[] }> {
    const score = ({ totals }: AlertLayer): number =>
      measure === "duplicateEffects" ? totals.duplicateEffects : totals.retries + countUnsuccessful(totals);
    const [worst] = (await this.#listLayers(window)).toSorted((a, b) => score(b) - score(a));
    return worst
      ? { layer: toLayerParameter(worst), names: [worst.from ?? [], worst.to, worst.service ?? []].flat() }
      : { layer: null, names: ["telemetry"] };
  }

  /** Diagnoses the latest time. Returns undefined if too little of that time is past any imported data. */
  async examine(where: AlertRule["where"], over = DIAGNOSED_MS): Promise<Examination | undefined> {
    const window = await this.resolveWindow({ over, where });
    if (window.to - window.from < Math.min(over, 2 * LULL_MS)) return undefined;
    return this.once(["examination", window], () =>
      examineWindow(this.app, window, this.now, this.#listWatchedLayers()),
    );
  }

  /**
   * Layers with an alert are always examined. Otherwise an alert would look recovered when worse layers crowd its layer
   * out.
   */
  #listWatchedLayers(): Layer[] {
    return this.#alerted.slice(0, MOST_WATCHED).flatMap((layer) => parseLayerParameter(layer) ?? []);
  }

  /** Returns the layers that have an alert and also have an attempt in the window. */
  async #findActiveLayers(window: AlertSelection): Promise<Set<string>> {
    const active = new Set<string>();
    if (this.#alerted.length === 0) return active;
    const { store } = this.app;
    const ranks = await LayerRanks.of(store, window, false);
    for (const layer of this.#alerted)
      if (ranks.has((await resolveLayerId(store, { layer: parseLayerParameter(layer) })) ?? 0)) active.add(layer);
    return active;
  }

  /** Returns the time when spans were last received, or 0. */
  lastReceivedAt(): Promise<number> {
    return this.once("lastReceived", async () =>
      toMillis(await readLatestAcrossPartitions(this.app.store, (partition) => partition.lastReceived())),
    );
  }

  /**
   * Missing spans can look like a recovery. Returns a function that gives the reason to suspect missing spans, in
   * general or in one layer, or null if there is no reason.
   */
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
      const orphanShare = (summary: Summary): number => missingParentShare(summary) ?? 0;
      const { fault, backlog } = await queryHealth(store, this.now);
      const causes: [boolean, string][] = [
        [fault !== null, "Goodput cannot write"],
        [backlog > NOTABLE_BACKLOG, "accounting is behind"],
        [
          refusals.some(({ kind }) => kind !== "badSpans") ||
            badSpans > (lately.attempts * countArrived(lately)) / (lately.demand || 1) / 100,
          "spans are being turned away",
        ],
        [lately.demand === 0, "no spans are arriving"],
        [orphanShare(lately) > orphanShare(earlier) + 0.1, "spans are going missing"],
      ];
      const active = await this.#findActiveLayers(recent);
      return (layer) =>
        causes.find(([holds]) => holds)?.[1] ??
        (layer === null || active.has(layer) ? null : "its layer sends no spans");
    });
  }
}
