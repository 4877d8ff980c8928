import { EXTRA_BITS, extraHashBits } from "../hashes";
import type { KeyPage, TableReader } from "../tables/tables";
import { type EpochMatch, KeyFilter } from "./key-filter";

// Inserting random ids into one growing index gets slower every hour. So keys are only appended, in runs, and each key
// is a hash and a row. When an epoch is full, its runs are sorted into pages by hash. Hashes can collide, so always
// check the row that a key points at.

/** A key holds the low 32 bits of its hash, then its row, and then the extra bits of its hash. */
const KEY_BYTES = 10;
const HIGH_ROW_BITS = 16 - EXTRA_BITS;
const PAGE_BITS = 11;
export const PAGES = 2 ** PAGE_BITS;

const toPage = (hash: number): number => hash >>> (32 - PAGE_BITS);
export const pageSlot = (epoch: number, hash: number): number => epoch * PAGES + toPage(hash);

/** A hash and the row at the same index make one key. */
export interface Keys {
  hashes: Float64Array;
  rows: Float64Array;
}

export const allocateKeys = (count: number): Keys => ({
  hashes: new Float64Array(count),
  rows: new Float64Array(count),
});

const readUint16 = (keys: Buffer, at: number): number => (keys[at] as number) | ((keys[at + 1] as number) << 8);
const readHash = (keys: Buffer, at: number): number =>
  keys.readUInt32LE(at) + (readUint16(keys, at + 8) >> HIGH_ROW_BITS) * 2 ** 32;
const readRow = (keys: Buffer, at: number): number => keys.readUIntLE(at + 4, 6) % 2 ** (32 + HIGH_ROW_BITS);

function writeKey(view: DataView, place: number, hash: number, row: number): void {
  view.setInt32(place * KEY_BYTES, hash, true);
  view.setUint32(place * KEY_BYTES + 4, row, true);
  view.setUint16(place * KEY_BYTES + 8, (extraHashBits(hash) << HIGH_ROW_BITS) | (row * 2 ** -32), true);
}

export function decodeKeys(pages: Buffer[]): Keys {
  const bytes = Buffer.concat(pages);
  const keys = allocateKeys(bytes.length / KEY_BYTES);
  for (let key = 0; key < keys.hashes.length; key++) {
    keys.hashes[key] = readHash(bytes, key * KEY_BYTES);
    keys.rows[key] = readRow(bytes, key * KEY_BYTES);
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
  for (let key = 0; key < hashes.length; key++) (ends[toPage(hashes[key] as number)] as number)++;
  for (let page = 1; page < PAGES; page++) (ends[page] as number) += ends[page - 1] as number;
  const [starts, paged] = [ends.slice(), new Float64Array(hashes.length)];
  const view = new DataView(new ArrayBuffer(hashes.length * KEY_BYTES));
  for (let key = 0; key < hashes.length; key++) {
    const place = --(starts[toPage(hashes[key] as number)] as number);
    paged[place] = hashes[key] as number;
    writeKey(view, place, hashes[key] as number, rows[key] as number);
  }
  const bytes = Buffer.from(view.buffer);
  const pages = Array.from(starts, (start, page) => ({
    slot: epoch * PAGES + page,
    keys: bytes.subarray(start * KEY_BYTES, (ends[page] as number) * KEY_BYTES),
  }));
  return { pages: pages.filter(({ keys }) => keys.length > 0), filter: KeyFilter.build(epoch, paged) };
}

const wantedLowBits = new Uint8Array(1 << 16);

/** Adds to `rows` the row of every key in these pages or runs that has one of the hashes. */
export function collectRows(pages: Buffer[], hashes: number[], rows: Set<number>): void {
  // This table is far quicker than the set, and rules out nearly every key.
  wantedLowBits.fill(0);
  for (const hash of hashes) wantedLowBits[hash & 0xffff] = 1;
  const wanted = new Set(hashes);
  for (const keys of pages) {
    for (let at = 0; at < keys.length; at += KEY_BYTES) {
      if (wantedLowBits[readUint16(keys, at)] && wanted.has(readHash(keys, at))) rows.add(readRow(keys, at));
    }
  }
}

/**
 * Returns the rows that have one of the hashes, lowest first. The accountant searches far more often, and uses
 * `KeyIndex`.
 */
export async function findRowsByHash(reader: TableReader, hashes: number[]): Promise<number[]> {
  if (hashes.length === 0) return [];
  const { firstEpoch, epoch } = await reader.progress();
  const rows = new Set<number>();
  const found: EpochMatch[] = [];
  for (let closed = firstEpoch; closed < epoch; closed++) {
    // Reading a filter is worthwhile only when it saves reading many pages.
    if (hashes.length > PAGES / 8) new KeyFilter(closed, await reader.readKeyFilter(closed)).findMatches(hashes, found);
    else for (const hash of hashes) found.push({ epoch: closed, hash });
  }
  const slots = new Set(found.map((each) => pageSlot(each.epoch, each.hash)));
  for (const all = [...slots]; all.length > 0; )
    collectRows(await reader.readKeyPages(all.splice(0, PAGES)), hashes, rows);
  collectRows(await reader.readKeyRuns(), hashes, rows);
  return [...rows].sort((a, b) => a - b);
}
