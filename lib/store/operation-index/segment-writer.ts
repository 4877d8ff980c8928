import type { Account } from "../../ledger/measures/account";
import { ByteWriter } from "../../spans/bytes";
import { copyRows, RowReader } from "../codec/rows";
import type { Revision } from "../partition";
import type { Sql, SqlValue } from "../sql/database";
import { type IndexEntry, rowInSegment, segmentSlot, toIndexEntry, writeEntry } from "./entries";
import { ALL, listKey, outcomeListId, reachClass, SIGNED } from "./segments";

/** What a listing's columns say of its entries. */
const NO_BOUNDS = {
  firstStart: Infinity,
  lastStart: 0,
  lastEventAt: 0,
  outcomes: 0,
  signs: 0,
  attempts: 0,
  cost: 0,
  work: 0,
  waste: 0,
};
type Bounds = typeof NO_BOUNDS;
const BOUNDS = Object.keys(NO_BOUNDS) as (keyof Bounds)[];
const COLUMNS = ["slot", "list", ...BOUNDS, "entries"];

function setBounds(bounds: Bounds, entry: IndexEntry): void {
  bounds.firstStart = bounds.lastStart = entry.startedAt;
  bounds.lastEventAt = entry.lastEventAt;
  bounds.outcomes = 1 << entry.outcome;
  bounds.signs = entry.signs;
  bounds.attempts = entry.attempts;
  bounds.cost = entry.cost;
  bounds.work = entry.work;
  bounds.waste = entry.waste;
}

function boundsIn(columns: unknown[]): Bounds {
  const bounds = { ...NO_BOUNDS };
  for (const [at, name] of BOUNDS.entries()) bounds[name] = columns[at] as number;
  return bounds;
}

function widen(bounds: Bounds, by: Bounds): void {
  bounds.firstStart = Math.min(bounds.firstStart, by.firstStart);
  bounds.lastStart = Math.max(bounds.lastStart, by.lastStart);
  bounds.lastEventAt = Math.max(bounds.lastEventAt, by.lastEventAt);
  bounds.outcomes |= by.outcomes;
  bounds.signs |= by.signs;
  bounds.attempts = Math.max(bounds.attempts, by.attempts);
  bounds.cost = Math.max(bounds.cost, by.cost);
  bounds.work = Math.max(bounds.work, by.work);
  bounds.waste = Math.max(bounds.waste, by.waste);
}

/** One transaction's changes to one listing. Bounds only ever widen, which at worst has a listing read in vain. */
class SegmentChanges {
  readonly added = new ByteWriter(256);
  readonly bounds = { ...NO_BOUNDS };
  /** By place: how much had been added when its entry was last removed. Only what came after that stands. */
  removed: Map<number, number> | undefined;

  remove(place: number): void {
    this.removed ??= new Map();
    this.removed.set(place, this.added.length);
  }

  appliedTo(stored: Buffer | undefined): Buffer {
    const all = stored ? Buffer.concat([stored, this.added.take()]) : this.added.take();
    const { removed } = this;
    if (!removed) return all;
    const left = new ByteWriter(all.length);
    copyRows(
      left,
      new RowReader(all),
      ({ row, from }) => from - (stored?.length ?? 0) < (removed.get(row) ?? -Infinity),
    );
    return left.take();
  }
}

const changesIn = (lists: Map<number, SegmentChanges>, list: number): SegmentChanges =>
  lists.get(list) ?? (lists.set(list, new SegmentChanges()).get(list) as SegmentChanges);

/** Gathers one transaction's changes, so that each listing is written once. */
export class IndexSegmentWriter {
  /** By slot and list. */
  readonly #changes = new Map<number, Map<number, SegmentChanges>>();
  readonly #entry = new ByteWriter(256);

  readonly #own = { ...NO_BOUNDS };
  /** The listings that `#findListings` last found come first. */
  readonly #found: SegmentChanges[] = [];

  constructor(private readonly sql: Sql) {}

  revise({ row, before, after }: Revision): void {
    for (let at = before ? this.#findIndexSegments(row, before, toIndexEntry(before)) : 0; at > 0; at--)
      this.#found[at - 1]?.remove(rowInSegment(row));
    if (!after) return;
    const entry = toIndexEntry(after);
    this.#entry.length = 0;
    writeEntry(this.#entry, row, entry);
    setBounds(this.#own, entry);
    for (let at = this.#findIndexSegments(row, after, entry); at > 0; at--) {
      const { added, bounds } = this.#found[at - 1] as SegmentChanges;
      added.append(this.#entry);
      widen(bounds, this.#own);
    }
  }

  /** Says whether there was anything to write. */
  async flush(): Promise<boolean> {
    const values: SqlValue[] = [];
    for (const [slot, lists] of this.#changes) {
      const stored = await this.sql.all<[number, number, ...number[], Buffer]>(
        `SELECT ${COLUMNS} FROM Listing WHERE slot = ? AND list IN ?`,
        [slot, [...lists.keys()]],
      );
      const held = new Map(stored.map(([, list, ...rest]) => [list, rest]));
      const emptied: number[] = [];
      for (const [list, changes] of lists) {
        const before = held.get(list);
        const entries = changes.appliedTo(before?.at(-1) as Buffer | undefined);
        if (before) widen(changes.bounds, boundsIn(before));
        if (entries.length > 0) values.push(slot, list, ...Object.values(changes.bounds), entries);
        else emptied.push(list);
      }
      if (emptied.length > 0) await this.sql.run("DELETE FROM Listing WHERE slot = ? AND list IN ?", [slot, emptied]);
    }
    await this.sql.replace("Listing", 2, COLUMNS, values);
    const { size } = this.#changes;
    this.#changes.clear();
    return size > 0;
  }

  /** Gives how many there are. */
  #findIndexSegments(
    row: number,
    { dimensions }: Account,
    { startedAt, lastEventAt, outcome, signs }: IndexEntry,
  ): number {
    const slot = segmentSlot(startedAt, row);
    const reach = reachClass(lastEventAt - startedAt);
    const lists = this.#changes.get(slot) ?? new Map<number, SegmentChanges>();
    if (lists.size === 0) this.#changes.set(slot, lists);
    const found = this.#found;
    let count = 0;
    found[count++] = changesIn(lists, listKey(ALL, reach));
    for (const stringId of dimensions) if (stringId) found[count++] = changesIn(lists, listKey(stringId, reach));
    if (outcome) found[count++] = changesIn(lists, listKey(outcomeListId(outcome), reach));
    if (signs) found[count++] = changesIn(lists, listKey(SIGNED, reach));
    return count;
  }
}
