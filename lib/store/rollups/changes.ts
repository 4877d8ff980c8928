import { DIMENSIONS, DIMENSIONS_FEWEST_VALUES_FIRST, MANY_VALUED_DIMENSIONS } from "../../ledger/dimensions";
import {
  type Aggregates,
  addAggregates,
  emptyAggregates,
  PARTS,
  sumAggregates,
} from "../../ledger/measures/aggregates";

/** The changes that are bound for the same cells: those on the way here from the root. */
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

/** One turn's changes to the cells of one bucket. An account is posted once, however many of them it belongs in. */
export class RollupChanges {
  /** The terms that have a cell. 0 stands for all operations. */
  readonly stringIds = new Set<number>();
  /** Those whose cell is yet to be stored, so that their change is the whole of it. */
  readonly founded = new Set<number>();
  /**
   * By tenant, the places of accounts that are yet to be posted, negated for one that is taken out. Tenants are many,
   * and it is several times quicker to fill their tallies one after another than all at once.
   */
  readonly owed = new Map<number, number[]>();
  readonly #root = newGroup();

  found(stringId: number): void {
    this.stringIds.add(stringId);
    this.founded.add(stringId);
  }

  owe(stringId: number, place: number): void {
    const places = this.owed.get(stringId);
    if (places) places.push(place);
    else if (this.stringIds.has(stringId)) this.owed.set(stringId, [place]);
  }

  /** Where to post for every cell of these dimensions but the tenant's. Undefined if there is none. */
  shared(dimensions: number[]): Aggregates | undefined {
    let group = this.#within(this.#root, 0);
    for (const at of SHARED) if (dimensions[at]) group = this.#within(group, dimensions[at]);
    return this.#changeOf(group);
  }

  alone(stringId: number): Aggregates | undefined {
    return this.#changeOf(this.#within(this.#root, stringId));
  }

  /** The whole change to each cell that has one. Cells that have the same change may share it, so it must only be read. */
  byStringId(): Map<number, Aggregates> {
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
      // Its parent has yet to read `change`, and does so before anything else is added to it.
      const known = changes.get(stringId);
      if (!known) changes.set(stringId, change);
      else if (shared.has(known)) changes.set(stringId, sumAggregates([known, change], PARTS));
      else addAggregates(known, change, PARTS);
      return change;
    };
    for (const [stringId, group] of this.#root.narrower) gather(stringId, group);
    return changes;
  }

  #within(group: ChangeGroup, stringId: number): ChangeGroup {
    const known = group.narrower.get(stringId);
    if (known || !this.stringIds.has(stringId)) return known ?? group;
    const inner = newGroup();
    group.narrower.set(stringId, inner);
    return inner;
  }

  #changeOf(group: ChangeGroup): Aggregates | undefined {
    if (group === this.#root) return undefined;
    group.change ??= emptyAggregates(PARTS);
    return group.change;
  }
}
