// The totals of operations whose spans are gone. They are cells with a negated width, and share no operation with
// the other cells. Unlike those, every period that has anything has one, and they cannot be worked out again.
import { groupBy } from "../collections";

import { emptyTally, PARTS, type Part, pairOf, type Tally } from "../ledger/tally";
import { ByteWriter } from "../spans/bytes";
import { addEncodedSheets, encodeSheet } from "./codec/sheet";
import { addCells, type Question, SECOND } from "./cover";
import type { Sealed } from "./sealing";
import type { CellKey, PartitionReader, PartitionWriter, Range, TermFilter } from "./store";

export const [MINUTE, HOUR, DAY] = [60, 3600, 86_400];
const WIDTHS = [DAY, HOUR, MINUTE];

/** In seconds. There are too many tenants to keep each one's minutes. */
export const finestFor = ({ tenant }: TermFilter | { tenant?: string }): number =>
  tenant === undefined ? MINUTE : HOUR;

const daysOf = (sealed: Range[]): number[] => [...new Set(sealed.map(({ from }) => Math.floor(from / (DAY * SECOND))))];

/** Smaller sheets are always added up afresh. */
const LARGE_SHEET_BYTES = 256 * 1024;

/**
 * Rows with the same key add up when they are read, so a few more can be put after a large sheet, which would be slow to
 * decode at every batch. It is added up afresh each time that its length doubles, which keeps it compact.
 */
const mayAppend = ({ length }: Buffer, more: number): boolean =>
  length >= LARGE_SHEET_BYTES && Math.clz32(length) === Math.clz32(length + more);

/** What is to be added to sealed totals. */
export class Additions {
  readonly #cells = new Map<string, CellKey & { own: Tally | undefined; narrower: Tally[] }>();

  tallyOf(width: number, bucket: number, term: number): Tally {
    const cell = this.#cellOf(width, bucket, term);
    cell.own ??= emptyTally(PARTS);
    return cell.own;
  }

  /** Adds the finest cells to the wider ones. */
  widen(): this {
    for (const { width, bucket, term, own } of [...this.#cells.values()])
      for (const wide of WIDTHS)
        if (own && wide > width) this.#cellOf(wide, Math.floor((bucket * width) / wide), term).narrower.push(own);
    return this;
  }

  /** Only one cell is decoded at a time. */
  async writeTo(writer: Pick<PartitionWriter, "wholeCells" | "putCells">): Promise<void> {
    const [bytes, scratch] = [new ByteWriter(), emptyTally(PARTS)];
    for (const alike of groupBy(this.#cells.values(), ({ width, bucket }) => `${width} ${bucket}`).values()) {
      const { width, bucket } = alike[0] as CellKey;
      const terms = alike.map(({ term }) => term);
      const stored = new Map(
        (await writer.wholeCells(-width, bucket, terms)).map(({ term, sheets }) => [term, sheets]),
      );
      const cells = alike.map(({ term, own, narrower }) => {
        const sheets = PARTS.map((part, at) => {
          const [sum, before] = [scratch[part], stored.get(term)?.[at]];
          sum.clear();
          for (const tally of own ? [own, ...narrower] : narrower) sum.addSheet(tally[part]);
          const added = encodeSheet(bytes, sum);
          if (!before?.length) return added;
          if (mayAppend(before, added.length)) return Buffer.concat([before, added]);
          addEncodedSheets(scratch, [part], [before]);
          return encodeSheet(bytes, sum);
        });
        return { width: -width, bucket, term, sheets };
      });
      await writer.putCells(cells);
    }
  }

  #cellOf(width: number, bucket: number, term: number) {
    const key = `${width} ${bucket} ${term}`;
    const cell = this.#cells.get(key) ?? { width, bucket, term, own: undefined, narrower: [] };
    this.#cells.set(key, cell);
    return cell;
  }
}

/** Adds each of the finest cells that starts within the question's range, through the widest that fit. */
export async function coverSealed<P extends Part>(
  reader: PartitionReader,
  { filter, range, parts, widths, tallyAt }: Question<P>,
): Promise<void> {
  const finest = finestFor(filter);
  const snapped = (time: number): number => Math.ceil(time / (finest * SECOND)) * finest;
  let gaps = [{ from: snapped(range.from), to: snapped(range.to) }];
  for (const width of WIDTHS.filter((each) => each === finest || (each > finest && widths.includes(each)))) {
    const fitting = gaps.map(({ from, to }) => ({ from: Math.ceil(from / width), to: Math.floor(to / width) }));
    const buckets = fitting.filter(({ from, to }) => from < to);
    await addCells(reader, -width, Object.values(filter)[0] ?? 0, buckets, { parts, tallyAt });
    gaps = gaps.flatMap((gap, at) => {
      const { from, to } = fitting[at] as Range;
      return from < to
        ? [
            { from: gap.from, to: from * width },
            { from: to * width, to: gap.to },
          ]
        : gap;
    });
  }
}

export async function forgetDay(
  writer: Pick<PartitionWriter, "dropCells" | "dropArrivals">,
  day: number,
): Promise<void> {
  for (const width of WIDTHS)
    await writer.dropCells(-width, { from: (day * DAY) / width, to: ((day + 1) * DAY) / width });
  await writer.dropArrivals({ from: day * DAY * SECOND, to: (day + 1) * DAY * SECOND });
}

/** A period has a cell for each of its names and tenants, and those may be very many. */
const CELLS_TOGETHER = 500;

/** Adds one ledger's sealed totals to another's. */
export async function copySealedTotals(from: PartitionReader, to: PartitionWriter, sealed: Sealed[]): Promise<void> {
  for (const day of daysOf(sealed)) {
    for (const width of WIDTHS) {
      for (let [bucket, end] = [(day * DAY) / width, ((day + 1) * DAY) / width]; bucket < end; bucket += 60) {
        const buckets = Array.from({ length: Math.min(60, end - bucket) }, (_, at) => bucket + at);
        for (const [each, keys] of groupBy(await from.cellsIn(-width, buckets), ([own]) => own)) {
          for (const terms = keys.map(([, term]) => term); terms.length > 0; ) {
            const additions = new Additions();
            for (const { term, sheets } of await from.wholeCells(-width, each, terms.splice(-CELLS_TOGETHER)))
              addEncodedSheets(additions.tallyOf(width, each, term), PARTS, sheets);
            await additions.writeTo(to);
          }
        }
      }
    }
  }
}

/** Every term that a partition's sealed totals refer to. A day's cell for all operations names all of that day's. */
export async function termsInSealedTotals(reader: Pick<PartitionReader, "cells" | "cellsIn">): Promise<Set<number>> {
  const used = new Set<number>();
  const parts = ["layers", "layerFlow", "traits", "services", "members"] as const;
  for (const { bucket } of await reader.cells(-DAY, 0, [{ from: 0, to: Number.MAX_SAFE_INTEGER }], ["totals"])) {
    const tally = emptyTally(parts);
    for (const { sheets } of await reader.cells(-DAY, 0, [{ from: bucket, to: bucket + 1 }], parts))
      addEncodedSheets(tally, parts, sheets);
    // The key of a row is a term, or a pair that ends in one. A pair's layer has a row of its own.
    for (const part of parts) tally[part].visit((key) => void used.add(pairOf(key)[1]));
    for (const [, term] of await reader.cellsIn(-DAY, [bucket])) used.add(term);
  }
  return used;
}
