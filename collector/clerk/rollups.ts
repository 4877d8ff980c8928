import { type Account, DIMENSIONS, sequelOf } from "../../lib/ledger/account";
import { post } from "../../lib/ledger/post";
import { emptyTally, PARTS, type Tally } from "../../lib/ledger/tally";
import type { ByteWriter } from "../../lib/spans/bytes";
import { addEncodedSheets, encodeSheet } from "../../lib/store/codec/sheet";
import { cover, SECOND, WIDTHS } from "../../lib/store/cover";
import type { Cell, CellKey, PartitionWriter } from "../../lib/store/store";
import type { Candidate, Candidates } from "./candidates";
import { CellChanges, TENANT } from "./cell-changes";

export interface Revision {
  before: Account | undefined;
  after: Account | undefined;
}

/** How long one turn may spend making wide cells. The rest wait for the next. */
const FOUNDING_MS = 150;

function addSeconds(seconds: Set<number>, account: Account | undefined): void {
  if (!account) return;
  seconds.add(Math.floor(account.startedAt / SECOND));
  if (account.usefulAt) seconds.add(Math.floor(account.usefulAt / SECOND));
  for (const posting of account.postings) {
    seconds.add(Math.floor(posting.startedAt / SECOND));
    if (posting.readings) seconds.add(Math.floor((sequelOf(posting) ?? posting.startedAt) / SECOND));
  }
}

/** Keeps every cell that exists exact, for the length of one turn, and makes new ones. */
export class Rollups {
  readonly #buckets = new Map(WIDTHS.map((width) => [width, new Map<number, CellChanges>()]));
  #clock: number | undefined;

  constructor(
    private readonly candidates: Candidates,
    private readonly bytes: ByteWriter,
  ) {}

  /** Call before the revised accounts are written. */
  async revise(writer: PartitionWriter, revisions: Revision[]): Promise<void> {
    const seconds = new Set<number>();
    for (const { before, after } of revisions) {
      addSeconds(seconds, before);
      addSeconds(seconds, after);
    }
    for (const width of WIDTHS) await this.#learn(writer, width, seconds);
    await this.#learn(writer, 1, new Set(Array.from(seconds, (second) => second - 1)));

    const exists = (width: number, bucket: number, term: number): boolean =>
      this.#bucket(width, bucket)?.terms.has(term) ?? false;
    for (const { before, after } of revisions) {
      if (after) this.candidates.sample(after, after.postings.length - (before?.postings.length ?? 0), exists);
    }
    for (const candidate of this.candidates.takeSeconds()) await this.#found(writer, candidate);

    for (const [width, buckets] of this.#buckets) {
      if (![...seconds].some((second) => buckets.get(Math.floor(second / width))?.terms.size)) continue;
      for (const { before, after } of revisions) {
        if (before) this.#post(width, buckets, before, -1);
        if (after) this.#post(width, buckets, after, 1);
      }
    }
    // The median, so that a span from 1970 does not look like the stream moving on.
    this.#clock =
      revisions
        .flatMap(({ after }) => after?.endedAt ?? [])
        .sort((a, b) => a - b)
        .at(revisions.length / 2) ?? this.#clock;
  }

  /** Call once all accounts are written. */
  async finish(writer: PartitionWriter, now: number): Promise<void> {
    const changed: Cell[] = [];
    for (const [width, buckets] of this.#buckets) {
      for (const [bucket, changes] of buckets) {
        const byTerm = changes.byTerm();
        const emptied: number[] = [];
        for (const stored of byTerm.size > 0 ? await writer.wholeCells(width, bucket, [...byTerm.keys()]) : []) {
          const change = byTerm.get(stored.term) as Tally;
          addEncodedSheets(change, PARTS, stored.sheets);
          const cell = this.#cellOf(stored, change);
          if (cell.sheets.some(({ length }) => length > 0)) changed.push(cell);
          else emptied.push(cell.term);
        }
        if (emptied.length > 0) await writer.dropCells(width, { from: bucket, to: bucket + 1 }, emptied);
      }
    }
    await writer.putCells(changed);

    const until = performance.now() + FOUNDING_MS;
    for (const candidate of this.candidates.takeSettled(this.#clock ?? now)) {
      await this.#found(writer, candidate);
      if (performance.now() > until) break;
    }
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

  #post(width: number, buckets: Map<number, CellChanges>, account: Account, sign: 1 | -1): void {
    let tenant = 0;
    let lastBucket = -1;
    let last: Tally | undefined;
    const changeAt = (time: number): Tally | undefined => {
      const bucket = Math.floor(time / (width * SECOND));
      if (bucket === lastBucket) return last;
      lastBucket = bucket;
      const changes = buckets.get(bucket) as CellChanges;
      last = tenant ? changes.alone(tenant) : changes.shared(account.dimensions);
      return last;
    };
    post(account, sign, changeAt);
    tenant = account.dimensions[TENANT] as number;
    lastBucket = -1;
    if (tenant) post(account, sign, changeAt);
  }

  /** A new cell starts as the answer to its own question, from what is stored now. */
  async #found(writer: PartitionWriter, candidate: Candidate): Promise<void> {
    const { width, bucket, term } = candidate;
    const dimension = DIMENSIONS[candidate.dimension];
    const tally = emptyTally(PARTS);
    await cover(writer, {
      filter: dimension ? { [dimension]: term } : {},
      range: { from: bucket * width * SECOND, to: (bucket + 1) * width * SECOND },
      parts: PARTS,
      widths: WIDTHS.filter((narrower) => narrower < width),
      tallyAt: () => tally,
    });
    await writer.putCells([this.#cellOf(candidate, tally)]);
    this.#bucket(width, bucket)?.terms.add(term);
  }

  #cellOf({ width, bucket, term }: CellKey, tally: Tally): Cell {
    return { width, bucket, term, sheets: PARTS.map((part) => encodeSheet(this.bytes, tally[part])) };
  }
}
