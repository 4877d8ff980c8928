import { groupBy } from "../collections";
import { countBy } from "../queries/core/traits";
import type { LayerHistory } from "./history";

/** A finding carries no more names than about this. */
const MOST_NAMES = 40;

const namesIn = ({ from, to, service }: LayerHistory): string[] => [from ?? [], to, service ?? []].flat();

/** How some layers are joined by calls. A consumer is taken to be joined to every queue. */
export class CallGraph {
  /** By layer, the names of all that it is joined to. Layers that are joined share one list. */
  readonly #groups: Map<number, string[]>;
  readonly #byCaller: Map<string | null, LayerHistory[]>;
  readonly #beneath = new Map<LayerHistory, Set<LayerHistory>>();

  constructor(tracks: LayerHistory[]) {
    const groups = new Map<string, Set<string>>();
    const queues = tracks.filter(({ moments }) => moments.some(({ flow }) => flow.dequeued > 0)).map(({ to }) => to);
    for (const track of tracks) {
      const names = [...namesIn(track), ...(track.fed ? queues : [])];
      const known = new Set(names.map((name) => groups.get(name) ?? []));
      const joined = new Set([...names, ...[...known].flatMap((group) => [...group])]);
      for (const name of joined) groups.set(name, joined);
    }
    this.#groups = new Map(
      [...groupBy(tracks, ({ to }) => groups.get(to)).values()].flatMap((own) => {
        const names = countBy(own.flatMap(namesIn), String, () => 1).map(({ name }) => name);
        return own.map(({ stringId }) => [stringId, names]);
      }),
    );
    this.#byCaller = groupBy(tracks, ({ from }) => from);
  }

  /** Those that are in the most layers come first. */
  groupOf(stringId: number): string[] | undefined {
    return this.#groups.get(stringId);
  }

  /** Its own names, and those in the most layers of its group, which every other layer of the group also gets. */
  namesAround(track: LayerHistory): string[] {
    return [...new Set([...namesIn(track), ...(this.groupOf(track.stringId) ?? []).slice(0, MOST_NAMES)])].sort();
  }

  /** One lies on the way to the other, so that the same fault shows in both. */
  inLine(a: LayerHistory | undefined, b: LayerHistory | undefined): boolean {
    if (!a || !b || a.from === null || b.from === null) return true;
    return a !== b && (this.#reachedFrom(a).has(b) || this.#reachedFrom(b).has(a));
  }

  #reachedFrom(outer: LayerHistory): Set<LayerHistory> {
    const known = this.#beneath.get(outer);
    if (known) return known;
    const reached = new Set([outer]);
    for (const each of reached) for (const next of this.#byCaller.get(each.service ?? each.to) ?? []) reached.add(next);
    this.#beneath.set(outer, reached);
    return reached;
  }
}
