import { filterFor, filterIn, include, type KeyFilter, likelyIn } from "./key-filter";
import { collectRows, hashAt, KEY_BYTES, PAGES, pagesOf, rowAt, slotOf, writeKey } from "./key-pages";
import type { PartitionReader, PartitionWriter, Progress } from "./store";

type KeyReader = Pick<PartitionReader, "progress" | "keyFilters" | "keyRuns" | "keyPages" | "rowsInUse">;
type KeyWriter = KeyReader & Pick<PartitionWriter, "putKeyRun" | "dropKeyRuns" | "putKeyEpoch" | "dropKeyEpoch">;

/** Every look-up outside the accountant reads all the runs, so beyond this many they are written again as one. */
const MOST_RUNS = 256;

/** Finds rows by key hash, for their one writer. The open epoch is in memory, and so is a filter of each closed one. */
export class KeyIndex {
  readonly #open: Buffer;
  /** Chains of keys with like hashes. A link is a key's number + 1. */
  readonly #heads: Int32Array;
  readonly #links: Int32Array;
  #filter: KeyFilter;
  #count = 0;
  #saved = 0;
  #runs = 0;
  /** What is yet to be filed. */
  #waiting: { hashes: number[]; rows: number[] } = { hashes: [], rows: [] };
  /** By slot, the pages that are not yet known to be committed. */
  readonly #recent = new Map<number, Buffer>();

  private constructor(
    private readonly closed: KeyFilter[],
    private firstEpoch: number,
    private readonly epochKeys: number,
    private readonly outside: Pick<PartitionReader, "keyPages">,
  ) {
    this.#filter = filterFor(epochKeys);
    this.#open = Buffer.allocUnsafeSlow(epochKeys * KEY_BYTES);
    this.#heads = new Int32Array(2 ** Math.floor(Math.log2(1 + epochKeys / 2)));
    this.#links = new Int32Array(epochKeys);
  }

  /** `outside` reads what is committed, without waiting for the writer. */
  static async load(
    reader: KeyReader,
    outside: Pick<PartitionReader, "keyPages">,
    epochKeys: number,
  ): Promise<KeyIndex> {
    const closed = (await reader.keyFilters()).map(filterIn);
    const runs = await reader.keyRuns();
    const keys = Buffer.concat(runs);
    const count = keys.length / KEY_BYTES;
    const index = new KeyIndex(closed, (await reader.progress()).firstEpoch, Math.max(epochKeys, count + 1), outside);
    const each = (read: typeof hashAt): number[] => Array.from({ length: count }, (_, key) => read(keys, key));
    index.#file(new Int32Array(each(hashAt)), each(rowAt));
    index.#saved = count;
    index.#runs = runs.length;
    return index;
  }

  /** Every row that may have one of these hashes. */
  async find(wanted: number[]): Promise<number[]> {
    const rows = new Set<number>();
    const slots = new Set<number>();
    const likely: number[] = [];
    const hashes = new Int32Array(wanted);
    for (const [index, filter] of this.closed.entries()) {
      const epoch = this.firstEpoch + index;
      for (const hash of likelyIn(filter, hashes)) {
        slots.add(slotOf(epoch, hash));
        likely.push(hash);
      }
    }
    if (slots.size > 0) {
      const recent = [...slots].flatMap((slot) => this.#recent.get(slot) ?? []);
      collectRows(
        [...recent, ...(await this.outside.keyPages([...slots].filter((slot) => !this.#recent.has(slot))))],
        likely,
        rows,
      );
    }
    this.#findOpen(hashes, rows);
    return [...rows];
  }

  /** It is found once `file` has been called. */
  add(hash: number, row: number): void {
    this.#waiting.hashes.push(hash | 0);
    this.#waiting.rows.push(row);
  }

  async file(writer: KeyWriter, progress: Progress): Promise<void> {
    const { hashes, rows } = this.#waiting;
    this.#waiting = { hashes: [], rows: [] };
    while (hashes.length > 0) {
      const room = this.epochKeys - this.#count;
      this.#file(new Int32Array(hashes.splice(0, room)), rows.splice(0, room));
      if (this.#count === this.epochKeys) await this.#closeEpoch(writer, progress);
    }
  }

  /** Once most of its rows are gone, files the rest again. Says whether it did. */
  async dropOldestEpoch(writer: KeyWriter, progress: Progress): Promise<boolean> {
    if (this.closed.length === 0) return false;
    const first = this.firstEpoch * PAGES;
    const keys = Buffer.concat(await writer.keyPages(Array.from({ length: PAGES }, (_, page) => first + page)));
    const all = Array.from({ length: keys.length / KEY_BYTES }, (_, key): [number, number] => [
      hashAt(keys, key),
      rowAt(keys, key),
    ]);
    const used = await writer.rowsInUse(all.map(([, row]) => row));
    const left = all.filter(([, row]) => used.has(row));
    if (left.length > all.length / 2) return false;
    await writer.dropKeyEpoch(this.firstEpoch, { from: first, to: first + PAGES });
    this.closed.shift();
    progress.firstEpoch = ++this.firstEpoch;
    for (const [hash, row] of left) this.add(hash, row);
    await this.file(writer, progress);
    return true;
  }

  /** Call before each commit, and call what it gives once that is made. */
  async save(writer: KeyWriter): Promise<() => void> {
    const slots = [...this.#recent.keys()];
    if (this.#saved < this.#count) await this.#saveRun(writer);
    return () => {
      for (const slot of slots) this.#recent.delete(slot);
    };
  }

  async #saveRun(writer: KeyWriter): Promise<void> {
    if (this.#runs >= MOST_RUNS) await this.#dropRuns(writer);
    await writer.putKeyRun(
      this.#runs,
      Buffer.from(this.#open.subarray(this.#saved * KEY_BYTES, this.#count * KEY_BYTES)),
    );
    this.#saved = this.#count;
    this.#runs++;
  }

  #findOpen(hashes: Int32Array, rows: Set<number>): void {
    for (const hash of likelyIn(this.#filter, hashes)) {
      for (let link = this.#heads[this.#chainOf(hash)] as number; link > 0; link = this.#links[link - 1] as number)
        if (hashAt(this.#open, link - 1) === hash) rows.add(rowAt(this.#open, link - 1));
    }
  }

  #chainOf(hash: number): number {
    return (hash >>> 1) & (this.#heads.length - 1);
  }

  /** A short loop for each table lets the processor wait for many of its places at once. */
  #file(hashes: Int32Array, rows: number[]): void {
    const [heads, links, first] = [this.#heads, this.#links, this.#count];
    for (let at = 0; at < hashes.length; at++)
      writeKey(this.#open, first + at, hashes[at] as number, rows[at] as number);
    for (let at = 0; at < hashes.length; at++) {
      const chain = this.#chainOf(hashes[at] as number);
      links[first + at] = heads[chain] as number;
      heads[chain] = first + at + 1;
    }
    include(this.#filter, hashes);
    this.#count += hashes.length;
  }

  async #dropRuns(writer: KeyWriter): Promise<void> {
    await writer.dropKeyRuns();
    this.#saved = this.#runs = 0;
  }

  async #closeEpoch(writer: KeyWriter, progress: Progress): Promise<void> {
    const filter = this.#filter;
    await this.#dropRuns(writer);
    const pages = pagesOf(progress.epoch, this.#open);
    for (const { slot, keys } of pages) this.#recent.set(slot, keys);
    await writer.putKeyEpoch(progress.epoch++, Buffer.from(filter.buffer), pages);
    this.closed.push(filter);
    this.#filter = filterFor(this.epochKeys);
    this.#heads.fill(0);
    this.#count = 0;
  }
}
