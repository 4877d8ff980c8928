import { filterIn, filterOf, type KeyFilter, mayHold } from "./key-filter";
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
  #count = 0;
  #saved = 0;
  #runs = 0;

  private constructor(
    private readonly closed: KeyFilter[],
    private firstEpoch: number,
    private readonly epochKeys: number,
  ) {
    this.#open = Buffer.allocUnsafeSlow(epochKeys * KEY_BYTES);
    this.#heads = new Int32Array(epochKeys);
    this.#links = new Int32Array(epochKeys);
  }

  static async load(reader: KeyReader, epochKeys: number): Promise<KeyIndex> {
    const closed = (await reader.keyFilters()).map(filterIn);
    const runs = await reader.keyRuns();
    const keys = Buffer.concat(runs);
    const count = keys.length / KEY_BYTES;
    const index = new KeyIndex(closed, (await reader.progress()).firstEpoch, Math.max(epochKeys, count + 1));
    for (let key = 0; key < count; key++) index.#add(hashAt(keys, key), rowAt(keys, key));
    index.#saved = count;
    index.#runs = runs.length;
    return index;
  }

  /** Every row that may have one of these hashes. */
  async find(reader: KeyReader, hashes: number[]): Promise<number[]> {
    const rows = new Set<number>();
    const slots = new Set<number>();
    const likely: number[] = [];
    this.closed.forEach((filter, epoch) => {
      for (const hash of hashes) {
        if (!mayHold(filter, hash)) continue;
        slots.add(slotOf(this.firstEpoch + epoch, hash));
        likely.push(hash);
      }
    });
    if (slots.size > 0) collectRows(await reader.keyPages([...slots]), likely, rows);
    for (const hash of hashes) {
      for (let link = this.#heads[hash % this.epochKeys] as number; link > 0; link = this.#links[link - 1] as number)
        if (hashAt(this.#open, link - 1) === hash) rows.add(rowAt(this.#open, link - 1));
    }
    return [...rows];
  }

  async file(writer: KeyWriter, progress: Progress, keys: [hash: number, row: number][]): Promise<void> {
    for (const [hash, row] of keys) {
      this.#add(hash, row);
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
    await this.file(writer, progress, left);
    return true;
  }

  /** Call before each commit. */
  async save(writer: KeyWriter): Promise<void> {
    if (this.#saved === this.#count) return;
    if (this.#runs >= MOST_RUNS) await this.#dropRuns(writer);
    await writer.putKeyRun(
      this.#runs,
      Buffer.from(this.#open.subarray(this.#saved * KEY_BYTES, this.#count * KEY_BYTES)),
    );
    this.#saved = this.#count;
    this.#runs++;
  }

  #add(hash: number, row: number): void {
    const key = this.#count++;
    writeKey(this.#open, key, hash, row);
    this.#links[key] = this.#heads[hash % this.epochKeys] as number;
    this.#heads[hash % this.epochKeys] = key + 1;
  }

  async #dropRuns(writer: KeyWriter): Promise<void> {
    await writer.dropKeyRuns();
    this.#saved = this.#runs = 0;
  }

  async #closeEpoch(writer: KeyWriter, progress: Progress): Promise<void> {
    const filter = filterOf(this.#count, (key) => hashAt(this.#open, key));
    await this.#dropRuns(writer);
    await writer.putKeyEpoch(progress.epoch, Buffer.from(filter.buffer), pagesOf(progress.epoch++, this.#open));
    this.closed.push(filter);
    this.#heads.fill(0);
    this.#count = 0;
  }
}
