import { Filters } from "./key-filter";
import type { KeyPage, PartitionReader } from "./store";

// Random ids in one growing index get slower to insert by the hour. So keys, each a 32-bit hash and a row, are only
// appended, in runs. When an epoch is full, its runs are sorted into pages by hash. Hashes collide: always check the row.

const KEY_BYTES = 10;
const PAGE_BITS = 11;
export const PAGES = 2 ** PAGE_BITS;

const pageOf = (hash: number): number => hash >>> (32 - PAGE_BITS);
export const slotOf = (epoch: number, hash: number): number => epoch * PAGES + pageOf(hash);

/** Each hash goes with the row at its place. */
export interface Keys {
  hashes: Int32Array;
  rows: Float64Array;
}

export const roomForKeys = (count: number): Keys => ({ hashes: new Int32Array(count), rows: new Float64Array(count) });

const halfAt = (keys: Buffer, at: number): number => (keys[at] as number) | ((keys[at + 1] as number) << 8);
const hashAt = (keys: Buffer, at: number): number => (halfAt(keys, at) | (halfAt(keys, at + 2) << 16)) >>> 0;
const rowAt = (keys: Buffer, at: number): number => keys.readUIntLE(at + 4, 6);

export function decodeKeys(pages: Buffer[]): Keys {
  const bytes = Buffer.concat(pages);
  const keys = roomForKeys(bytes.length / KEY_BYTES);
  for (let key = 0; key < keys.hashes.length; key++) {
    keys.hashes[key] = hashAt(bytes, key * KEY_BYTES);
    keys.rows[key] = rowAt(bytes, key * KEY_BYTES);
  }
  return keys;
}

export function encodeKeys({ hashes, rows }: Keys, from: number, to: number): Buffer {
  const view = new DataView(new ArrayBuffer((to - from) * KEY_BYTES));
  for (let key = from, at = 0; key < to; key++, at += KEY_BYTES) {
    view.setInt32(at, hashes[key] as number, true);
    view.setUint32(at + 4, rows[key] as number, true);
    view.setUint16(at + 8, (rows[key] as number) * 2 ** -32, true);
  }
  return Buffer.from(view.buffer);
}

/** Also gives their hashes, in the order of the pages. */
export function pagesOf(epoch: number, { hashes, rows }: Keys): { pages: KeyPage[]; hashes: Int32Array } {
  const ends = new Int32Array(PAGES);
  for (let key = 0; key < hashes.length; key++) (ends[pageOf(hashes[key] as number)] as number)++;
  for (let page = 1; page < PAGES; page++) (ends[page] as number) += ends[page - 1] as number;
  const [starts, sorted] = [ends.slice(), roomForKeys(hashes.length)];
  for (let key = 0; key < hashes.length; key++) {
    const place = --(starts[pageOf(hashes[key] as number)] as number);
    sorted.hashes[place] = hashes[key] as number;
    sorted.rows[place] = rows[key] as number;
  }
  const bytes = encodeKeys(sorted, 0, hashes.length);
  const pages = Array.from(starts, (start, page) => ({
    slot: epoch * PAGES + page,
    keys: bytes.subarray(start * KEY_BYTES, (ends[page] as number) * KEY_BYTES),
  }));
  return { pages: pages.filter(({ keys }) => keys.length > 0), hashes: sorted.hashes };
}

const endings = new Uint8Array(1 << 16);

/** Adds to `rows` those that these pages or runs file under any of the hashes. */
export function collectRows(pages: Buffer[], hashes: number[], rows: Set<number>): void {
  // Far quicker than the set, and rules out nearly every key.
  endings.fill(0);
  for (const hash of hashes) endings[hash & 0xffff] = 1;
  const wanted = new Set(hashes);
  for (const keys of pages) {
    for (let at = 0; at < keys.length; at += KEY_BYTES) {
      if (endings[halfAt(keys, at)] && wanted.has(hashAt(keys, at))) rows.add(rowAt(keys, at));
    }
  }
}

/** The rows filed under any of the hashes, lowest first. The accountant, which asks far more often, uses `KeyIndex`. */
export async function rowsWithHashes(reader: PartitionReader, hashes: number[]): Promise<number[]> {
  if (hashes.length === 0) return [];
  const { firstEpoch, epoch } = await reader.progress();
  const rows = new Set<number>();
  // Loading the filters is worth it only when they spare many pages.
  const filters = hashes.length > PAGES / 8 ? await Filters.load(reader) : undefined;
  const slots = new Set(filters?.ask(new Int32Array(hashes)).map((each) => slotOf(each.epoch, each.hash)));
  if (!filters)
    for (let closed = firstEpoch; closed < epoch; closed++) for (const hash of hashes) slots.add(slotOf(closed, hash));
  for (const all = [...slots]; all.length > 0; ) collectRows(await reader.keyPages(all.splice(0, PAGES)), hashes, rows);
  collectRows(await reader.keyRuns(), hashes, rows);
  return [...rows].sort((a, b) => a - b);
}
