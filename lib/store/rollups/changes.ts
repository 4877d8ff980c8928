import { DIMENSIONS, DIMENSIONS_FEWEST_VALUES_FIRST, MANY_VALUED_DIMENSIONS } from "../../ledger/dimensions";
import {
  type Aggregates,
  addAggregates,
  emptyAggregates,
  PARTS,
  sumAggregates,
} from "../../ledger/measures/aggregates";

/** Groups form a tree. A group holds the change that applies to every rollup on the path from the root to the group. */
interface ChangeGroup {
  change: Aggregates | undefined;
  narrower: Map<number, ChangeGroup>;
}

/** The positions of the dimensions that have too many values for accounts to gain by sharing a group. */
export const SEPARATE = MANY_VALUED_DIMENSIONS.map((dimension) => DIMENSIONS.indexOf(dimension));
/** The positions of all other dimensions, those with the fewest values first. */
const SHARED = DIMENSIONS_FEWEST_VALUES_FIRST.map((dimension) => DIMENSIONS.indexOf(dimension)).filter(
  (at) => !SEPARATE.includes(at),
);

const newGroup = (): ChangeGroup => ({ change: undefined, narrower: new Map() });

/** One transaction's changes to the rollups of one bucket. An account is added once, however many rollups it is in. */
export class RollupChanges {
  /** The string ids that have a rollup. 0 stands for all operations. */
  readonly stringIds = new Set<number>();
  /** The string ids whose rollup is not stored yet, so that the change is the whole rollup. */
  readonly created = new Set<number>();
  /**
   * For each value of a many-valued dimension, the places of the accounts that have not been added yet. A negated place
   * means that the account is subtracted. It is several times quicker to fill so many aggregates one after another than
   * all at once.
   */
  readonly deferredPlaces = new Map<number, number[]>();
  readonly #root = newGroup();

  create(stringId: number): void {
    this.stringIds.add(stringId);
    this.created.add(stringId);
  }

  defer(stringId: number, place: number): void {
    const places = this.deferredPlaces.get(stringId);
    if (places) places.push(place);
    else if (this.stringIds.has(stringId)) this.deferredPlaces.set(stringId, [place]);
  }

  /**
   * Returns the change that all the rollups of these dimensions share, except for the many-valued dimensions. Returns
   * undefined if there is no such rollup.
   */
  getShared(dimensions: number[]): Aggregates | undefined {
    let group = this.#descend(this.#root, 0);
    for (const at of SHARED) if (dimensions[at]) group = this.#descend(group, dimensions[at]);
    return this.#getChange(group);
  }

  /** Returns the change that applies only to this string id's rollup, or undefined if there is no such rollup. */
  getSeparate(stringId: number): Aggregates | undefined {
    return this.#getChange(this.#descend(this.#root, stringId));
  }

  /**
   * Returns the whole change to each rollup that changes. Rollups may share one object, so do not modify the result.
   */
  sumByStringId(): Map<number, Aggregates> {
    const changes = new Map<number, Aggregates>();
    const shared = new Set<Aggregates>();
    const gather = (stringId: number, group: ChangeGroup): Aggregates => {
      let change = group.change ?? (group.narrower.size === 1 ? undefined : emptyAggregates(PARTS));
      for (const [narrower, inner] of group.narrower) {
        const part = gather(narrower, inner);
        if (change) addAggregates(change, part, PARTS);
        else shared.add(part);
        change ??= part;
      }
      change ??= emptyAggregates(PARTS);
      // The parent group has not read `change` yet, but reads it before anything else is added to it.
      const known = changes.get(stringId);
      if (!known) changes.set(stringId, change);
      else if (shared.has(known)) changes.set(stringId, sumAggregates([known, change], PARTS));
      else addAggregates(known, change, PARTS);
      return change;
    };
    for (const [stringId, group] of this.#root.narrower) gather(stringId, group);
    return changes;
  }

  #descend(group: ChangeGroup, stringId: number): ChangeGroup {
    const known = group.narrower.get(stringId);
    if (known || !this.stringIds.has(stringId)) return known ?? group;
    const inner = newGroup();
    group.narrower.set(stringId, inner);
    return inner;
  }

  #getChange(group: ChangeGroup): Aggregates | undefined {
    if (group === this.#root) return undefined;
    group.change ??= emptyAggregates(PARTS);
    return group.change;
  }
}
