import { groupBy } from "../collections";
import { countBy } from "../queries/core/traits";
import { type LayerHistory, nameCallee } from "./history";

/** A finding carries about this many service names at most. */
const MOST_NAMES = 40;

const listServices = ({ callees }: LayerHistory): string[] =>
  callees.flatMap(({ kind, name }) => (kind === "service" ? name : []));

const listNames = (layerHistory: LayerHistory): string[] =>
  [layerHistory.from ?? [], layerHistory.to, listServices(layerHistory)].flat();

/** Knows which layers are joined by calls. A consumer is assumed to be joined to every queue. */
export class CallGraph {
  /** For each layer, the names of all the services that it is joined to. Layers that are joined share one list. */
  readonly #groups: Map<number, string[]>;
  readonly #byCaller: Map<string | null, LayerHistory[]>;
  readonly #beneath = new Map<LayerHistory, Set<LayerHistory>>();

  readonly #dependencies = new Map<string, Set<string>>();

  constructor(layerHistories: LayerHistory[]) {
    const groups = new Map<string, Set<string>>();
    const queues = layerHistories
      .filter(({ periods }) => periods.some(({ flow }) => flow.dequeued > 0))
      .map(({ to }) => to);
    for (const layerHistory of layerHistories) {
      const names = [...listNames(layerHistory), ...(layerHistory.isFedByQueue ? queues : [])];
      const known = new Set(names.map((name) => groups.get(name) ?? []));
      const joined = new Set([...names, ...[...known].flatMap((group) => [...group])]);
      for (const name of joined) groups.set(name, joined);
    }
    this.#groups = new Map(
      [...groupBy(layerHistories, ({ to }) => groups.get(to)).values()].flatMap((own) => {
        const names = countBy(own.flatMap(listNames), String, () => 1).map(({ name }) => name);
        return own.map(({ stringId }) => [stringId, names]);
      }),
    );
    this.#byCaller = groupBy(layerHistories, ({ from }) => from);
  }

  /** Returns the names in a layer's group. The names that occur in the most layers come first. */
  findGroup(stringId: number): string[] | undefined {
    return this.#groups.get(stringId);
  }

  /**
   * Returns a layer's own names and the commonest names of its group. Every layer of the group gets those common names.
   */
  namesAround(layerHistory: LayerHistory): string[] {
    return [
      ...new Set([...listNames(layerHistory), ...(this.findGroup(layerHistory.stringId) ?? []).slice(0, MOST_NAMES)]),
    ].sort();
  }

  /** True if calls lead from one layer to the other, so that the same fault shows in both. */
  areOnOnePath(a: LayerHistory | undefined, b: LayerHistory | undefined): boolean {
    if (!a || !b || a.from === null || b.from === null) return true;
    return a !== b && (this.#findReachable(a).has(b) || this.#findReachable(b).has(a));
  }

  /** True if calls lead from a service to another service or system. */
  dependsOn(service: string, other: string): boolean {
    return service !== other && this.#findDependencies(service).has(other);
  }

  countDependencies(service: string): number {
    return this.#findDependencies(service).size;
  }

  #findDependencies(service: string): Set<string> {
    if (!this.#dependencies.has(service)) {
      const layers = (this.#byCaller.get(service) ?? []).flatMap((call) => [...this.#findReachable(call)]);
      this.#dependencies.set(service, new Set(layers.map(nameCallee)));
    }
    return this.#dependencies.get(service) as Set<string>;
  }

  #findReachable(outer: LayerHistory): Set<LayerHistory> {
    const known = this.#beneath.get(outer);
    if (known) return known;
    const reached = new Set([outer]);
    for (const each of reached)
      for (const name of listServices(each).length > 0 ? listServices(each) : [each.to])
        for (const next of this.#byCaller.get(name) ?? []) reached.add(next);
    this.#beneath.set(outer, reached);
    return reached;
  }
}
