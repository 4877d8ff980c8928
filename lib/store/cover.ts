import { type Account, withinLayer } from "../ledger/account";
import { post } from "../ledger/post";
import { isFlow, type Part, type Tally } from "../ledger/tally";
import { blankAccount } from "./codec/account";
import { readCounted } from "./codec/operation";
import { RowReader } from "./codec/rows";
import { addEncodedSheets, type Wants } from "./codec/sheet";
import { contains } from "./ranges";
import type { PartitionReader, Range, TermFilter } from "./store";

export const SECOND = 1e6;

/** The widths of cells, in seconds, widest first. */
export const WIDTHS = [86_400, 3600, 600, 60, 10, 1];

export interface Question<P extends Part> {
  filter: TermFilter;
  /** Cells are not kept by layer, so this reads every account. The parts that are keyed by layer are the quick way. */
  layer?: number;
  range: Range;
  parts: readonly P[];
  /** With many tenants, members are most of a tally. If this is given, only the rows that it picks are sure to be whole. */
  members?: Wants;
  /** The widths of the cells that may be used. Each such cell must fall within one tally. */
  widths: number[];
  tallyAt(time: number): Tally<P>;
}

/** What is left of `gaps` once the cells that start at `starts` are taken out. Both are in order. */
function without(gaps: Range[], starts: number[], length: number): Range[] {
  const left: Range[] = [];
  let next = 0;
  for (const { from, to } of gaps) {
    let uncovered = from;
    for (; (starts[next] ?? Infinity) < to; next++) {
      const start = starts[next] as number;
      if (start > uncovered) left.push({ from: uncovered, to: start });
      uncovered = start + length;
    }
    if (uncovered < to) left.push({ from: uncovered, to });
  }
  return left;
}

/**
 * Adds up one partition's operations. A cell that exists is exact, but only busy periods have one:
 * the widest cells that fit are used, then narrower ones in the gaps, then the accounts in what is left.
 */
export async function cover<P extends Part>(reader: PartitionReader, question: Question<P>): Promise<void> {
  const { filter, layer, range, parts, tallyAt } = question;
  const terms = Object.values(filter);
  let gaps = range.from < range.to ? [range] : [];

  for (const width of terms.length > 1 || layer !== undefined ? [] : question.widths) {
    const length = width * SECOND;
    const buckets = gaps
      .map(({ from, to }) => ({ from: Math.ceil(from / length), to: Math.floor(to / length) }))
      .filter(({ from, to }) => from < to);
    const cells = buckets.length ? await reader.cells(width, terms[0] ?? 0, buckets, parts) : [];
    for (const { bucket, sheets } of cells) addEncodedSheets(tallyAt(bucket * length), parts, sheets, question.members);
    gaps = without(
      gaps,
      cells.map(({ bucket }) => bucket * length).sort((a, b) => a - b),
      length,
    );
  }

  if (gaps.length === 0) return;
  const inGap = (time: number): Tally<P> | undefined => (contains(gaps, time) ? tallyAt(time) : undefined);
  await forEachAccount(reader, filter, gaps, parts.some(isFlow), (whole) => {
    const account = layer === undefined ? whole : withinLayer(whole, layer);
    if (account) post(account, 1, inGap);
  });
}

/** An account lasts only until the next is visited. */
export async function forEachAccount(
  reader: PartitionReader,
  filter: TermFilter,
  ranges: Range[],
  earlier: boolean,
  visit: (account: Account) => void,
): Promise<void> {
  const account = blankAccount();
  for await (const rows of reader.within(filter, ranges, earlier))
    for (const row = new RowReader(rows); row.next(); ) visit(readCounted(row, account));
}
