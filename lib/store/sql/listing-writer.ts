import type { Account } from "../../ledger/account";
import { ByteWriter } from "../../spans/bytes";
import { type Entry, EntryReader, entryOf, placeOf, slotOf, writeEntry } from "../codec/listing";
import type { Revision } from "../store";
import type { Sql, SqlValue } from "./database";
import { ALL, listOf, reachOf, SIGNED, termOfOutcome } from "./listings";

/** What a listing's columns say of its entries. */
class Bounds {
  firstStart = Infinity;
  lastStart = 0;
  lastEventAt = 0;
  outcomes = 0;
  signs = 0;
  attempts = 0;
  cost = 0;
  work = 0;
  waste = 0;

  include(entry: Entry): void {
    this.firstStart = Math.min(this.firstStart, entry.startedAt);
    this.lastStart = Math.max(this.lastStart, entry.startedAt);
    this.lastEventAt = Math.max(this.lastEventAt, entry.lastEventAt);
    this.outcomes |= 1 << entry.outcome;
    this.signs |= entry.signs;
    this.attempts = Math.max(this.attempts, entry.attempts);
    this.cost = Math.max(this.cost, entry.cost);
    this.work = Math.max(this.work, entry.work);
    this.waste = Math.max(this.waste, entry.waste);
  }

  /** Both are in the order of the columns. */
  joinedWith(stored: number[] | undefined): number[] {
    return Object.entries(this).map(([name, own], at) => {
      const other = stored?.[at] ?? own;
      return name === "firstStart"
        ? Math.min(own, other)
        : name === "outcomes" || name === "signs"
          ? own | other
          : Math.max(own, other);
    });
  }
}

const COLUMNS = ["slot", "list", ...Object.keys(new Bounds()), "entries"];

/** One transaction's changes to one listing. Bounds only ever widen, which at worst has a listing read in vain. */
class Changes {
  readonly added = new ByteWriter(256);
  readonly bounds = new Bounds();
  /** By place: how much had been added when its entry was last removed. Only what came after that stands. */
  removed: Map<number, number> | undefined;

  remove(place: number): void {
    this.removed ??= new Map();
    this.removed.set(place, this.added.length);
  }

  appliedTo(stored: Buffer | undefined, slot: number): Buffer {
    const all = stored ? Buffer.concat([stored, this.added.take()]) : this.added.take();
    if (!this.removed) return all;
    const left = new ByteWriter(all.length);
    let kept = 0;
    for (const entry = new EntryReader(all, slot); entry.next(); ) {
      if (!(entry.from - (stored?.length ?? 0) < (this.removed.get(entry.row) ?? -Infinity))) continue;
      left.copy(all, kept, entry.from);
      kept = entry.to;
    }
    left.copy(all, kept);
    return left.take();
  }
}

/** Gathers one transaction's changes, so that each listing is written once. */
export class ListingWriter {
  /** By slot and list. */
  readonly #changes = new Map<number, Map<number, Changes>>();
  readonly #entry = new ByteWriter(256);

  constructor(private readonly sql: Sql) {}

  revise({ row, before, after }: Revision): void {
    if (before) for (const changes of this.#listingsOf(row, before, entryOf(before))) changes.remove(placeOf(row));
    if (!after) return;
    const entry = entryOf(after);
    this.#entry.length = 0;
    writeEntry(this.#entry, row, entry);
    for (const { added, bounds } of this.#listingsOf(row, after, entry)) {
      added.append(this.#entry);
      bounds.include(entry);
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
        const entries = changes.appliedTo(before?.at(-1) as Buffer | undefined, slot);
        if (entries.length > 0)
          values.push(slot, list, ...changes.bounds.joinedWith(before as number[] | undefined), entries);
        else emptied.push(list);
      }
      if (emptied.length > 0) await this.sql.run("DELETE FROM Listing WHERE slot = ? AND list IN ?", [slot, emptied]);
    }
    await this.sql.replace("Listing", 2, COLUMNS, values);
    const { size } = this.#changes;
    this.#changes.clear();
    return size > 0;
  }

  #listingsOf(row: number, { dimensions }: Account, { startedAt, lastEventAt, outcome, signs }: Entry): Changes[] {
    const [slot, reach] = [slotOf(startedAt, row), reachOf(lastEventAt - startedAt)];
    const lists = this.#changes.get(slot) ?? new Map<number, Changes>();
    if (lists.size === 0) this.#changes.set(slot, lists);
    const under = (term: number): Changes => {
      const list = listOf(term, reach);
      return lists.get(list) ?? (lists.set(list, new Changes()).get(list) as Changes);
    };
    const listings = [under(ALL)];
    for (const term of dimensions) if (term) listings.push(under(term));
    if (outcome) listings.push(under(termOfOutcome(outcome)));
    if (signs) listings.push(under(SIGNED));
    return listings;
  }
}
