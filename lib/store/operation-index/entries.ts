import { type Account, lastEventTime, sumAccount } from "../../ledger/measures/account";
import { computeSigns } from "../../ledger/measures/signs";
import type { ByteWriter } from "../../spans/bytes";
import { openRow, RowReader } from "../codec/rows";

// Operations are found through index segments. A segment belongs to one list, such as the value of a dimension, and to
// one slot. It has an entry for each operation, with the values by which operations are searched and sorted. A slot is
// a period of start times combined with a range of rows. So, in whatever order spans arrive, a segment is narrow in
// time and bounded in size, and an operation's entries can be found from its row and its account.

export const PERIOD = 256e6;
export const SEGMENT_ROWS = 2 ** 14;
const SLOTS_PER_PERIOD = 2 ** 28;
const OUTCOME_BITS = 4;

export const segmentSlot = (startedAt: number, row: number): number =>
  Math.floor(startedAt / PERIOD) * SLOTS_PER_PERIOD + Math.floor(row / SEGMENT_ROWS);

/** Returns when the slot's period begins. */
export const slotStart = (slot: number): number => Math.floor(slot / SLOTS_PER_PERIOD) * PERIOD;

export const rowInSegment = (row: number): number => row & (SEGMENT_ROWS - 1);

export interface IndexEntry {
  startedAt: number;
  /** This is rounded up to a whole number of milliseconds after the start. */
  lastEventAt: number;
  outcome: number;
  signs: number;
  attempts: number;
  cost: number;
  work: number;
  waste: number;
}

export function toIndexEntry(account: Account): IndexEntry {
  const { startedAt, outcome, attemptRecords } = account;
  const { cost, work, waste } = sumAccount(account);
  const lastEventAt = startedAt + 1000 * Math.ceil((lastEventTime(account) - startedAt) / 1000);
  return {
    startedAt,
    lastEventAt,
    outcome,
    signs: computeSigns(account),
    attempts: attemptRecords.length,
    cost,
    work,
    waste,
  };
}

export function writeEntry(writer: ByteWriter, row: number, entry: IndexEntry): void {
  const { startedAt } = entry;
  const opened = openRow(writer, rowInSegment(row));
  writer.number(startedAt - Math.floor(startedAt / PERIOD) * PERIOD);
  writer.number((entry.lastEventAt - startedAt) / 1000);
  writer.number((entry.signs << OUTCOME_BITS) | entry.outcome);
  writer.number(entry.attempts);
  writer.number(entry.cost);
  writer.number(entry.work);
  writer.number(entry.waste);
  writer.close(opened);
}

/**
 * Entries are framed like rows, and are numbered within their segment. After `read`, the reader's own fields hold the
 * current entry.
 */
export class EntryReader extends RowReader implements IndexEntry {
  startedAt = 0;
  lastEventAt = 0;
  outcome = 0;
  signs = 0;
  attempts = 0;
  cost = 0;
  work = 0;
  waste = 0;
  readonly #origin: number;
  readonly firstRow: number;

  constructor(entries: Buffer, slot: number) {
    super(entries);
    this.#origin = slotStart(slot);
    this.firstRow = (slot % SLOTS_PER_PERIOD) * SEGMENT_ROWS;
  }

  read(): this {
    this.startedAt = this.#origin + this.number();
    this.lastEventAt = this.startedAt + 1000 * this.number();
    const bits = this.number();
    this.outcome = bits & ((1 << OUTCOME_BITS) - 1);
    this.signs = bits >> OUTCOME_BITS;
    this.attempts = this.number();
    this.cost = this.number();
    this.work = this.number();
    this.waste = this.number();
    return this;
  }
}
