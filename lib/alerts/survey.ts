import { groupBy, sum } from "../collections";
import type { AlertRule } from "../config/alerts";
import type { Desk } from "../dead-letters/desk";
import type { Finding } from "../findings/finding";
import { diagnosisOf } from "../findings/findings";
import { LULL_MS } from "../findings/spells";
import { type Layer, layerOfParameter, layerOfText } from "../ledger/layer";
import { health } from "../queries/health";
import { EXPORT_DELAY_MS } from "../queries/horizons";
import { layerList } from "../queries/layer-list";
import { LayerRanks } from "../queries/layer-ranks";
import { layerTermOf, millis, rangeOf, type Selection } from "../queries/selection";
import { type Summary, summary, type Totals, totalsOf } from "../queries/summary";
import { calleeOf, traitCountsOf } from "../queries/traits";
import { latestIn } from "../store/lanes";

const RECENT_MS = 60_000;
const DIAGNOSED_MS = 300_000;
const MOST_WATCHED = 200;
const LAYERS_SURVEYED = 500;
/** With accounting further behind than this, the latest numbers are short. */
const NOTABLE_BACKLOG = 100_000;

export type SurveyedLayer = Layer & { service: string | null; totals: Totals };

export type Bounded = Selection & { from: number; to: number };

/** What one evaluation asks of the books. Each question is answered once, however many rules ask it. */
export class Survey {
  readonly #answers = new Map<string, Promise<unknown>>();
  readonly settled: number;

  /** `watchingSince` is when this process began to evaluate, and `alerted` has the layers that alerts are about. */
  constructor(
    readonly desk: Desk,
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
  async windowOf({ over, where = {} }: Pick<AlertRule, "over" | "where">): Promise<Bounded> {
    const { queue: _, layer, ...dimensions } = where;
    const [from, to] = [this.settled - over, this.settled];
    const imported = await this.once(["imported", over], () =>
      latestIn(this.desk.store, (lane) => lane.importedUntil(rangeOf({ from, to }))),
    );
    const start = Math.min(to, Math.max(from, Math.floor(millis(imported) / 1000 + 1) * 1000));
    return { ...dimensions, layer: layer === undefined ? undefined : layerOfParameter(layer), from: start, to };
  }

  summary(window: Bounded): Promise<Summary> {
    return this.once(["summary", window], () => summary(this.desk.store, window));
  }

  /** The busiest layers and the worst, without their errors, of which there may be any number. */
  layers(window: Bounded): Promise<SurveyedLayer[]> {
    return this.once(["layers", window], async () => {
      const { store } = this.desk;
      const { tally, listed } = await layerList(store, window, { limit: LAYERS_SURVEYED }, ["traits"]);
      const traits = groupBy(await traitCountsOf(store, tally.traits, ["service"]), ({ layer }) => layer);
      return listed.map(({ term, text, row }) => ({
        ...layerOfText(text),
        service: calleeOf(traits.get(term) ?? []),
        totals: totalsOf(row),
      }));
    });
  }

  /** Those that last, and go on past anything imported. */
  async findings(where: AlertRule["where"], over = DIAGNOSED_MS): Promise<Finding[]> {
    const window = await this.windowOf({ over, where });
    if (window.to - window.from < Math.min(over, 2 * LULL_MS)) return [];
    const { findings } = await this.once(["findings", window], () =>
      diagnosisOf(this.desk, window, this.now, this.#watched()),
    );
    return findings.filter(({ endedAt }) => endedAt === null);
  }

  /** An alert must not look recovered only because worse layers have crowded its own out. */
  #watched(): Layer[] {
    return this.alerted.slice(0, MOST_WATCHED).flatMap((layer) => layerOfParameter(layer) ?? []);
  }

  /** Those of the alerts' layers that have an attempt in a window. */
  async #heardIn(window: Bounded): Promise<Set<string>> {
    const heard = new Set<string>();
    if (this.alerted.length === 0) return heard;
    const { store } = this.desk;
    const ranks = await LayerRanks.of(store, window, false);
    for (const layer of this.alerted)
      if (ranks.has((await layerTermOf(store, { layer: layerOfParameter(layer) })) ?? 0)) heard.add(layer);
    return heard;
  }

  /** When a sender was last heard from, or 0. */
  heardAt(): Promise<number> {
    return this.once("heard", async () => millis(await latestIn(this.desk.store, (lane) => lane.lastReceived())));
  }

  /** Why what looks like a recovery may be only spans going missing, from everywhere or from one layer. */
  loss(): Promise<(layer: string | null) => string | null> {
    return this.once("loss", async () => {
      const { store } = this.desk;
      const recent = { from: this.settled - RECENT_MS, to: this.settled };
      const [lately, earlier] = [
        await this.summary(recent),
        await this.summary({ from: this.settled - 3_600_000, to: recent.from }),
      ];
      const refusals = await store.journal.refusals(rangeOf({ from: recent.from }));
      const badSpans = sum(refusals.map(({ kind, count }) => (kind === "badSpans" ? count : 0)));
      const orphaned = ({ missingParents, demand }: Summary): number => missingParents / (demand || 1);
      const { fault, backlog } = await health(store, this.now);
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
