import { type Account, DIMENSIONS, sequelOf } from "../../lib/ledger/account";
import { addTally, bytesOf, emptyTally, PARTS, type Tally } from "../../lib/ledger/tally";
import type { ByteWriter } from "../../lib/spans/bytes";
import { addEncodedSheets, encodeSheet } from "../../lib/store/codec/sheet";
import { cover, forEachAccount, SECOND, WIDTHS } from "../../lib/store/cover";
import type { Cell, CellKey, PartitionWriter, Range, Revision } from "../../lib/store/store";
import type { Candidate, Candidates } from "./candidates";
import { CellChanges } from "./cell-changes";
import { EncodedAccounts } from "./encoded-accounts";
import { poster } from "./poster";

/** With where its accounts are among the turn's encoded ones. */
export interface PlacedRevision extends Revision {
  beforeAt: number | undefined;
  afterAt: number;
}

/** How long one commit may spend making wide cells. The rest wait for the next, but must not pile up as history is taken in. */
const foundingMs = (waiting: number): number => Math.min(2000, Math.max(150, waiting / 8));
const CLOCK_SAMPLES = 32;
/** A period whose sums take more memory than this has no wide cell, and questions read the narrower ones within it. */
const LARGEST_CELL_BYTES = 256 * 2 ** 20;

class TooLarge extends Error {}

/** The seconds in which some accounts have events. */
class Seconds {
  readonly all = new Set<number>();
  #last = -1;

  constructor(revisions: Revision[]) {
    for (const { before, after } of revisions) {
      if (before) this.#addAccount(before);
      if (after) this.#addAccount(after);
    }
  }

  #addAccount({ startedAt, usefulAt, postings }: Account): void {
    this.#add(startedAt);
    if (usefulAt) this.#add(usefulAt);
    for (const posting of postings) {
      this.#add(posting.startedAt);
      if (posting.readings) this.#add(sequelOf(posting) ?? posting.startedAt);
    }
  }

  #add(time: number): void {
    const second = Math.floor(time / SECOND);
    if (second !== this.#last) this.all.add(second);
    this.#last = second;
  }
}

const rangeOf = ({ width, bucket }: Omit<CellKey, "term">): Range => ({
  from: bucket * width * SECOND,
  to: (bucket + 1) * width * SECOND,
});

/** Keeps every cell that exists exact, for the length of one turn, and makes new ones. */
export class Rollups {
  readonly accounts = new EncodedAccounts();
  readonly #buckets = new Map(WIDTHS.map((width) => [width, new Map<number, CellChanges>()]));
  #scratch = emptyTally(PARTS);
  #clock: number | undefined;

  constructor(
    private readonly candidates: Candidates,
    private readonly bytes: ByteWriter,
    private readonly largestBytes = LARGEST_CELL_BYTES,
  ) {}

  /** Call before the revised accounts are written. */
  async revise(writer: PartitionWriter, revisions: PlacedRevision[]): Promise<void> {
    const seconds = new Seconds(revisions);
    for (const width of WIDTHS) await this.#learn(writer, width, seconds.all);
    for (const second of seconds.all) await this.#foundExpected(writer, second);
    this.#sample(revisions);
    for (const candidate of this.candidates.takeSeconds()) {
      const changes = this.#bucket(1, candidate.bucket) as CellChanges;
      changes.found(candidate.term);
      await this.#addUp(writer, candidate, changes.alone(candidate.term) as Tally);
    }
    this.#post(revisions, [...seconds.all]);
  }

  #sample(revisions: PlacedRevision[]): void {
    const exists = (width: number, bucket: number, term: number): boolean =>
      this.#bucket(width, bucket)?.terms.has(term) ?? false;
    for (const { before, after } of revisions)
      if (after) this.candidates.sample(after, after.postings.length - (before?.postings.length ?? 0), exists);
    // The median of a few, so that a span from 1970 does not look like the stream moving on.
    const ends = revisions.slice(-CLOCK_SAMPLES).flatMap(({ after }) => after?.endedAt ?? []);
    this.#clock = ends.sort((a, b) => a - b)[ends.length >> 1] ?? this.#clock;
  }

  #post(revisions: PlacedRevision[], seconds: number[]): void {
    for (const [width, buckets] of this.#buckets) {
      if (!seconds.some((second) => buckets.get(Math.floor(second / width))?.terms.size)) continue;
      poster.aim(width, buckets);
      for (const { before, beforeAt, after, afterAt } of revisions) {
        if (before) poster.post(before, -1, beforeAt);
        if (after) poster.post(after, 1, afterAt);
      }
    }
  }

  /** Call once all accounts are written. */
  async finish(writer: PartitionWriter, now: number): Promise<void> {
    const changed: Cell[] = [];
    for (const [width, buckets] of this.#buckets) {
      for (const [bucket, changes] of buckets) {
        const emptied: number[] = [];
        for (const cell of await this.#changedCells(writer, { width, bucket }, changes)) {
          if (cell.sheets.some(({ length }) => length > 0)) changed.push(cell);
          else emptied.push(cell.term);
        }
        if (emptied.length > 0) await writer.dropCells(width, { from: bucket, to: bucket + 1 }, emptied);
      }
    }
    await writer.putCells(changed);

    const settled = this.candidates.settled(this.#clock ?? now);
    const until = performance.now() + foundingMs(settled.length);
    for (const candidate of settled) {
      this.candidates.made(candidate);
      const tally = this.#cleared();
      if (await this.#addUp(writer, candidate, tally)) await writer.putCells([this.#cellOf(candidate, tally)]);
      if (performance.now() > until) break;
    }
  }

  async #changedCells(
    writer: PartitionWriter,
    { width, bucket }: Omit<CellKey, "term">,
    changes: CellChanges,
  ): Promise<Cell[]> {
    const byTerm = changes.byTerm();
    const terms = [...new Set([...byTerm.keys(), ...changes.owed.keys()])];
    const known = terms.filter((term) => !changes.founded.has(term));
    const stored = known.length > 0 ? await writer.wholeCells(width, bucket, known) : [];
    const founded = terms.flatMap((term) => (changes.founded.has(term) ? { term, sheets: undefined } : []));
    const cells: Cell[] = [];
    for (const { term, sheets } of [...stored, ...founded]) {
      const [tally, change] = [this.#cleared(), byTerm.get(term)];
      if (change) addTally(tally, change, PARTS);
      if (sheets) addEncodedSheets(tally, PARTS, sheets);
      this.#postOwed(changes.owed.get(term) ?? [], rangeOf({ width, bucket }), tally);
      cells.push(this.#cellOf({ width, bucket, term }, this.#isTooLarge(width, tally) ? this.#cleared() : tally));
    }
    return cells;
  }

  #postOwed(places: number[], range: Range, tally: Tally): void {
    for (const place of places) poster.postWithin(this.accounts.at(Math.abs(place)), place < 0 ? -1 : 1, range, tally);
  }

  #cleared(): Tally {
    if (bytesOf(this.#scratch) > this.largestBytes) this.#scratch = emptyTally(PARTS);
    for (const part of PARTS) this.#scratch[part].clear();
    return this.#scratch;
  }

  #bucket(width: number, bucket: number): CellChanges | undefined {
    return this.#buckets.get(width)?.get(bucket);
  }

  async #learn(writer: PartitionWriter, width: number, seconds: Set<number>): Promise<void> {
    const buckets = this.#buckets.get(width) as Map<number, CellChanges>;
    const unknown = [...new Set(Array.from(seconds, (second) => Math.floor(second / width)))].filter(
      (bucket) => !buckets.has(bucket),
    );
    if (unknown.length === 0) return;
    for (const bucket of unknown) buckets.set(bucket, new CellChanges());
    for (const [bucket, term] of await writer.cellsIn(width, unknown)) buckets.get(bucket)?.terms.add(term);
  }

  /** A second that has no cell yet gets all that it is expected to need, from one reading of its accounts. */
  async #foundExpected(writer: PartitionWriter, bucket: number): Promise<void> {
    const changes = this.#bucket(1, bucket) as CellChanges;
    if (changes.terms.size > 0) return;
    for (const term of this.candidates.expectedIn(bucket)) changes.found(term);
    if (changes.terms.size === 0) return;
    const alone = new Map([[bucket, changes]]);
    await forEachAccount(writer, {}, [rangeOf({ width: 1, bucket })], true, (account) => {
      poster.aim(1, alone);
      poster.post(account, 1);
    });
  }

  #isTooLarge(width: number, tally: Tally): boolean {
    return width > 1 && bytesOf(tally) > this.largestBytes;
  }

  /** A new cell starts as the answer to its own question, from what is stored now. False if it would be too large. */
  async #addUp(writer: PartitionWriter, candidate: Candidate, tally: Tally): Promise<boolean> {
    const dimension = DIMENSIONS[candidate.dimension];
    try {
      await cover(writer, {
        filter: dimension ? { [dimension]: candidate.term } : {},
        range: rangeOf(candidate),
        parts: PARTS,
        widths: WIDTHS.filter((narrower) => narrower < candidate.width),
        tallyAt: () => {
          if (this.#isTooLarge(candidate.width, tally)) throw new TooLarge();
          return tally;
        },
      });
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
    }
    return !this.#isTooLarge(candidate.width, tally);
  }

  #cellOf({ width, bucket, term }: CellKey, tally: Tally): Cell {
    return { width, bucket, term, sheets: PARTS.map((part) => encodeSheet(this.bytes, tally[part])) };
  }
}
