import { filterIn, likelyIn } from "./key-filter";
import type { KeyPage, PartitionReader } from "./store";

// Random ids in one growing index get slower to insert by the hour. So keys, each a 32-bit hash and a row, are only
// appended, in runs. When an epoch is full, its runs are sorted into pages by hash. Hashes collide: always check the row.

export const KEY_BYTES = 10;
const HALVES = KEY_BYTES / 2;
const PAGE_BITS = 11;
export const PAGES = 2 ** PAGE_BITS;

const pageOf = (hash: number): number => hash >>> (32 - PAGE_BITS);
export const slotOf = (epoch: number, hash: number): number => epoch * PAGES + pageOf(hash);

const halfAt = (keys: Buffer, at: number): number => (keys[at] as number) | ((keys[at + 1] as number) << 8);

export const hashAt = (keys: Buffer, key: number): number =>
  (halfAt(keys, key * KEY_BYTES) | (halfAt(keys, key * KEY_BYTES + 2) << 16)) >>> 0;
export const rowAt = (keys: Buffer, key: number): number => keys.readUIntLE(key * KEY_BYTES + 4, 6);

export function writeKey(keys: Buffer, key: number, hash: number, row: number): void {
  const at = key * KEY_BYTES;
  for (let byte = 0; byte < 4; byte++) {
    keys[at + byte] = hash >>> (8 * byte);
    keys[at + 4 + byte] = row >>> (8 * byte);
  }
  keys[at + 8] = row / 2 ** 32;
  keys[at + 9] = row / 2 ** 40;
}

export function pagesOf(epoch: number, keys: Buffer): KeyPage[] {
  const count = keys.length / KEY_BYTES;
  const [from, to] = [new Uint16Array(keys.buffer, keys.byteOffset, count * HALVES), new Uint16Array(count * HALVES)];
  const ends = new Int32Array(PAGES);
  for (let key = 0; key < count; key++) (ends[pageOf(hashAt(keys, key))] as number)++;
  for (let page = 1; page < PAGES; page++) (ends[page] as number) += ends[page - 1] as number;
  const starts = ends.slice();
  for (let key = 0; key < count; key++) {
    const place = HALVES * --(starts[pageOf(hashAt(keys, key))] as number);
    for (let half = 0; half < HALVES; half++) to[place + half] = from[key * HALVES + half] as number;
  }
  const sorted = Buffer.from(to.buffer);
  return Array.from(starts, (start, page) => ({
    slot: epoch * PAGES + page,
    keys: sorted.subarray(start * KEY_BYTES, (ends[page] as number) * KEY_BYTES),
  })).filter((page) => page.keys.length > 0);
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
      if (endings[halfAt(keys, at)] && wanted.has(hashAt(keys, at / KEY_BYTES))) rows.add(rowAt(keys, at / KEY_BYTES));
    }
  }
}

/** The rows filed under any of the hashes, lowest first. The accountant, which asks far more often, uses `KeyIndex`. */
export async function rowsWithHashes(reader: PartitionReader, hashes: number[]): Promise<number[]> {
  if (hashes.length === 0) return [];
  const { firstEpoch, epoch } = await reader.progress();
  const rows = new Set<number>();
  // Loading the filters is worth it only when they spare many pages.
  const filters = hashes.length > PAGES / 8 ? (await reader.keyFilters()).map(filterIn) : [];
  const slots = new Set<number>();
  for (let closed = firstEpoch; closed < epoch; closed++) {
    const filter = filters[closed - firstEpoch];
    for (const hash of filter ? likelyIn(filter, new Int32Array(hashes)) : hashes) slots.add(slotOf(closed, hash));
  }
  for (const all = [...slots]; all.length > 0; ) collectRows(await reader.keyPages(all.splice(0, PAGES)), hashes, rows);
  collectRows(await reader.keyRuns(), hashes, rows);
  return [...rows].sort((a, b) => a - b);
}
