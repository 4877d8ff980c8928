import type { KeyPage, PartitionReader } from "../partition";
import { EXTRA_BITS, extraHashBits } from "./hashes";
import { type EpochMatch, KeyFilter } from "./key-filter";

// Random ids in one growing index get slower to insert by the hour. So keys, each a hash and a row, are only
// appended, in runs. When an epoch is full, its runs are sorted into pages by hash. Hashes collide: always check the row.

/** The low 32 bits of its hash; then its row, with the extra bits of the hash above that. */
const KEY_BYTES = 10;
const HIGH_ROW_BITS = 16 - EXTRA_BITS;
const PAGE_BITS = 11;
export const PAGES = 2 ** PAGE_BITS;

const pageOf = (hash: number): number => hash >>> (32 - PAGE_BITS);
export const pageSlot = (epoch: number, hash: number): number => epoch * PAGES + pageOf(hash);

/** Each hash goes with the row at its place. */
export interface Keys {
  hashes: Float64Array;
  rows: Float64Array;
}

export const roomForKeys = (count: number): Keys => ({
  hashes: new Float64Array(count),
  rows: new Float64Array(count),
});

const halfAt = (keys: Buffer, at: number): number => (keys[at] as number) | ((keys[at + 1] as number) << 8);
const hashAt = (keys: Buffer, at: number): number =>
  keys.readUInt32LE(at) + (halfAt(keys, at + 8) >> HIGH_ROW_BITS) * 2 ** 32;
const rowAt = (keys: Buffer, at: number): number => keys.readUIntLE(at + 4, 6) % 2 ** (32 + HIGH_ROW_BITS);

function writeKey(view: DataView, place: number, hash: number, row: number): void {
  view.setInt32(place * KEY_BYTES, hash, true);
  view.setUint32(place * KEY_BYTES + 4, row, true);
  view.setUint16(place * KEY_BYTES + 8, (extraHashBits(hash) << HIGH_ROW_BITS) | (row * 2 ** -32), true);
}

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
  for (let key = from; key < to; key++) writeKey(view, key - from, hashes[key] as number, rows[key] as number);
  return Buffer.from(view.buffer);
}

export function buildPages(epoch: number, { hashes, rows }: Keys): { pages: KeyPage[]; filter: KeyFilter } {
  const ends = new Int32Array(PAGES);
  for (let key = 0; key < hashes.length; key++) (ends[pageOf(hashes[key] as number)] as number)++;
  for (let page = 1; page < PAGES; page++) (ends[page] as number) += ends[page - 1] as number;
  const [starts, paged] = [ends.slice(), new Float64Array(hashes.length)];
  const view = new DataView(new ArrayBuffer(hashes.length * KEY_BYTES));
  for (let key = 0; key < hashes.length; key++) {
    const place = --(starts[pageOf(hashes[key] as number)] as number);
    paged[place] = hashes[key] as number;
    writeKey(view, place, hashes[key] as number, rows[key] as number);
  }
  const bytes = Buffer.from(view.buffer);
  const pages = Array.from(starts, (start, page) => ({
    slot: epoch * PAGES + page,
    keys: bytes.subarray(start * KEY_BYTES, (ends[page] as number) * KEY_BYTES),
  }));
  return { pages: pages.filter(({ keys }) => keys.length > 0), filter: KeyFilter.of(epoch, paged) };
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
  const found: EpochMatch[] = [];
  for (let closed = firstEpoch; closed < epoch; closed++) {
    // Reading a filter is worth it only when it spares many pages.
    if (hashes.length > PAGES / 8) new KeyFilter(closed, await reader.keyFilter(closed)).ask(hashes, found);
    else for (const hash of hashes) found.push({ epoch: closed, hash });
  }
  const slots = new Set(found.map((each) => pageSlot(each.epoch, each.hash)));
  for (const all = [...slots]; all.length > 0; ) collectRows(await reader.keyPages(all.splice(0, PAGES)), hashes, rows);
  collectRows(await reader.keyRuns(), hashes, rows);
  return [...rows].sort((a, b) => a - b);
}
