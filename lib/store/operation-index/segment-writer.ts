import type { Account } from "../../ledger/measures/account";
import { kindFromSourceKey } from "../../ledger/measures/background-source";
import { ByteWriter } from "../../spans/bytes";
import { copyRows, RowReader } from "../codec/rows";
import type { Sql, SqlValue } from "../sql/database";
import type { Revision } from "../tables/tables";
import { type IndexEntry, rowInSegment, segmentSlot, toIndexEntry, writeEntry } from "./entries";
import { ALL, BACKGROUND_CLASS, kindListId, listKey, outcomeListId, SIGNED, toDurationClass } from "./segments";

/** A segment's columns hold the bounds of its entries, so that a query can skip the segment without reading it. */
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

function readBounds(columns: unknown[]): Bounds {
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

/**
 * One transaction's changes to one segment. Bounds only ever widen, so at worst a query reads a segment for nothing.
 */
class SegmentChanges {
  readonly added = new ByteWriter(256);
  readonly bounds = { ...NO_BOUNDS };
  /** Maps a row in the segment to the length of `added` when the row was last removed. Only a later entry is valid. */
  removed: Map<number, number> | undefined;

  remove(place: number): void {
    this.removed ??= new Map();
    this.removed.set(place, this.added.length);
  }

  applyTo(stored: Buffer | undefined): Buffer {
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

const getOrCreateChanges = (lists: Map<number, SegmentChanges>, list: number): SegmentChanges =>
  lists.get(list) ?? (lists.set(list, new SegmentChanges()).get(list) as SegmentChanges);

/** Gathers one transaction's changes, so that each segment is written once. */
export class IndexSegmentWriter {
  /** The changes, by slot and then by list. */
  readonly #changes = new Map<number, Map<number, SegmentChanges>>();
  readonly #entry = new ByteWriter(256);

  readonly #entryBounds = { ...NO_BOUNDS };
  /** `#findSegments` writes its results to the start of this array, which is reused to save allocations. */
  readonly #found: SegmentChanges[] = [];

  constructor(private readonly sql: Sql) {}

  revise({ row, before, after }: Revision): void {
    for (let at = before ? this.#findSegments(row, before, toIndexEntry(before)) : 0; at > 0; at--)
      this.#found[at - 1]?.remove(rowInSegment(row));
    if (!after) return;
    const entry = toIndexEntry(after);
    this.#entry.length = 0;
    writeEntry(this.#entry, row, entry);
    setBounds(this.#entryBounds, entry);
    for (let at = this.#findSegments(row, after, entry); at > 0; at--) {
      const { added, bounds } = this.#found[at - 1] as SegmentChanges;
      added.append(this.#entry);
      widen(bounds, this.#entryBounds);
    }
  }

  /** Returns whether there was anything to write. */
  async flush(): Promise<boolean> {
    const values: SqlValue[] = [];
    for (const [slot, lists] of this.#changes) {
      const stored = await this.sql.all<[number, number, ...number[], Buffer]>(
        `SELECT ${COLUMNS} FROM Listing WHERE slot = ? AND list IN ?`,
        [slot, [...lists.keys()]],
      );
      const storedByList = new Map(stored.map(([, list, ...rest]) => [list, rest]));
      const emptied: number[] = [];
      for (const [list, changes] of lists) {
        const before = storedByList.get(list);
        const entries = changes.applyTo(before?.at(-1) as Buffer | undefined);
        if (before) widen(changes.bounds, readBounds(before));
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

  /** Puts the segments that list an operation in `#found`, and returns how many there are. */
  #findSegments(
    row: number,
    { dimensions, sourceKey }: Account,
    { startedAt, lastEventAt, outcome, signs }: IndexEntry,
  ): number {
    const slot = segmentSlot(startedAt, row);
    const kind = sourceKey ? kindFromSourceKey(sourceKey) : undefined;
    const durationClass = kind ? BACKGROUND_CLASS : toDurationClass(lastEventAt - startedAt);
    const lists = this.#changes.get(slot) ?? new Map<number, SegmentChanges>();
    if (lists.size === 0) this.#changes.set(slot, lists);
    const found = this.#found;
    let count = 0;
    found[count++] = getOrCreateChanges(lists, listKey(ALL, durationClass));
    for (const stringId of dimensions)
      if (stringId) found[count++] = getOrCreateChanges(lists, listKey(stringId, durationClass));
    if (outcome) found[count++] = getOrCreateChanges(lists, listKey(outcomeListId(outcome), durationClass));
    if (signs) found[count++] = getOrCreateChanges(lists, listKey(SIGNED, durationClass));
    if (kind) found[count++] = getOrCreateChanges(lists, listKey(kindListId(kind), durationClass));
    return count;
  }
}
