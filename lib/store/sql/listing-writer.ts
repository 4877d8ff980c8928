import type { Account } from "../../ledger/account";
import { ByteWriter } from "../../spans/bytes";
import { type Entry, EntryReader, entryOf, placeOf, slotOf, writeEntry } from "../codec/listing";
import type { Revision } from "../store";
import type { Sql, SqlValue } from "./database";
import { ALL, listOf, reachOf, SIGNED, termOfOutcome } from "./listings";

const COLUMNS = "slot list firstStart lastStart lastEventAt outcomes signs attempts cost work waste entries".split(" ");

/** One transaction's changes to one listing. */
class Changes {
  readonly added = new ByteWriter(256);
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

function boundsOf(entries: Buffer, slot: number): number[] {
  let [firstStart, lastStart, lastEventAt, outcomes, signs, attempts, cost, work, waste] = [
    Infinity,
    0,
    0,
    0,
    0,
    0,
    0,
    0,
    0,
  ];
  for (const entry = new EntryReader(entries, slot); entry.next(); ) {
    entry.read();
    firstStart = Math.min(firstStart, entry.startedAt);
    lastStart = Math.max(lastStart, entry.startedAt);
    lastEventAt = Math.max(lastEventAt, entry.lastEventAt);
    outcomes |= 1 << entry.outcome;
    signs |= entry.signs;
    attempts = Math.max(attempts, entry.attempts);
    cost = Math.max(cost, entry.cost);
    work = Math.max(work, entry.work);
    waste = Math.max(waste, entry.waste);
  }
  return [firstStart, lastStart, lastEventAt, outcomes, signs, attempts, cost, work, waste];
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
    for (const { added } of this.#listingsOf(row, after, entry)) added.append(this.#entry);
  }

  /** Says whether there was anything to write. */
  async flush(): Promise<boolean> {
    const values: SqlValue[] = [];
    for (const [slot, lists] of this.#changes) {
      const query = "SELECT list, entries FROM Listing WHERE slot = ? AND list IN ?";
      const stored = new Map(await this.sql.all<[number, Buffer]>(query, [slot, [...lists.keys()]]));
      const emptied: number[] = [];
      for (const [list, changes] of lists) {
        const entries = changes.appliedTo(stored.get(list), slot);
        if (entries.length > 0) values.push(slot, list, ...boundsOf(entries, slot), entries);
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
