import { DIMENSIONS } from "../../lib/ledger/account";
import { addTally, emptyTally, PARTS, type Tally, totalOf } from "../../lib/ledger/tally";

/** The changes that are bound for the same cells: those on the way here from the root. */
interface Group {
  change: Tally | undefined;
  narrower: Map<number, Group>;
}

export const TENANT = DIMENSIONS.indexOf("tenant");
/** Those with the fewest values first. There are too many tenants for their accounts to gain by sharing a group. */
const SHARED = (["environment", "class", "policy", "name"] as const).map((name) => DIMENSIONS.indexOf(name));

const newGroup = (): Group => ({ change: undefined, narrower: new Map() });

/** One turn's changes to the cells of one bucket. An account is posted once, however many of them it belongs in. */
export class CellChanges {
  /** The terms that have a cell. 0 stands for all operations. */
  readonly terms = new Set<number>();
  /** Those whose cell is yet to be stored, so that their change is the whole of it. */
  readonly founded = new Set<number>();
  /**
   * By tenant, the places of accounts that are yet to be posted, negated for one that is taken out. Tenants are many,
   * and it is several times quicker to fill their tallies one after another than all at once.
   */
  readonly owed = new Map<number, number[]>();
  readonly #root = newGroup();

  found(term: number): void {
    this.terms.add(term);
    this.founded.add(term);
  }

  owe(term: number, place: number): void {
    const places = this.owed.get(term);
    if (places) places.push(place);
    else if (this.terms.has(term)) this.owed.set(term, [place]);
  }

  /** Where to post for every cell of these dimensions but the tenant's. Undefined if there is none. */
  shared(dimensions: number[]): Tally | undefined {
    let group = this.#within(this.#root, 0);
    for (const at of SHARED) if (dimensions[at]) group = this.#within(group, dimensions[at]);
    return this.#changeOf(group);
  }

  alone(term: number): Tally | undefined {
    return this.#changeOf(this.#within(this.#root, term));
  }

  /** The whole change to each cell that has one. Cells that have the same change may share it, so it must only be read. */
  byTerm(): Map<number, Tally> {
    const changes = new Map<number, Tally>();
    const shared = new Set<Tally>();
    const gather = (term: number, group: Group): Tally => {
      let change = group.change ?? (group.narrower.size === 1 ? undefined : emptyTally(PARTS));
      for (const [narrower, inner] of group.narrower) {
        const part = gather(narrower, inner);
        if (change) addTally(change, part, PARTS);
        else shared.add(part);
        change ??= part;
      }
      change ??= emptyTally(PARTS);
      // Its parent has yet to read `change`, and does so before anything else is added to it.
      const known = changes.get(term);
      if (!known) changes.set(term, change);
      else if (shared.has(known)) changes.set(term, totalOf([known, change], PARTS));
      else addTally(known, change, PARTS);
      return change;
    };
    for (const [term, group] of this.#root.narrower) gather(term, group);
    return changes;
  }

  #within(group: Group, term: number): Group {
    const known = group.narrower.get(term);
    if (known || !this.terms.has(term)) return known ?? group;
    const inner = newGroup();
    group.narrower.set(term, inner);
    return inner;
  }

  #changeOf(group: Group): Tally | undefined {
    if (group === this.#root) return undefined;
    group.change ??= emptyTally(PARTS);
    return group.change;
  }
}
