import type { Progress } from "../partition";
import type { TableReader, TableWriter } from "../tables/tables";
import { EpochFilters, KeyFilter } from "./key-filter";
import { buildPages, collectRows, decodeKeys, encodeKeys, PAGES, pageSlot } from "./key-pages";
import { OpenKeys } from "./open-keys";

type KeyReader = Pick<TableReader, "progress" | "readKeyRuns" | "readKeyPages" | "findRowsInUse">;
type KeyWriter = KeyReader & Pick<TableWriter, "putKeyRun" | "dropKeyRuns" | "putKeyEpoch" | "dropKeyEpoch">;

/** Every look-up outside the accountant reads all the runs. So when there are this many, they are rewritten as one. */
const MOST_RUNS = 256;

/**
 * Finds rows by the hash of a key, for the partition's only writer. It keeps the open epoch in memory, and also a
 * filter of each closed epoch.
 */
export class KeyIndex {
  #savedKeys = 0;
  #runs = 0;
  /** The keys for which the open epoch had no room. */
  #overflow: [hash: number, row: number][] = [];
  /** The pages that are not yet known to be committed, by slot. */
  readonly #uncommittedPages = new Map<number, Buffer>();

  private constructor(
    private readonly closed: EpochFilters,
    private readonly open: OpenKeys,
    private readonly committed: Pick<TableReader, "readKeyPages">,
  ) {}

  /** `committed` reads what has been committed, without waiting for the writer thread. */
  static async load(
    reader: KeyReader,
    committed: Pick<TableReader, "readKeyPages" | "readKeyFilter">,
    epochKeys: number,
  ): Promise<KeyIndex> {
    const { firstEpoch, epoch: end } = await reader.progress();
    const closed = new EpochFilters(firstEpoch);
    for (let epoch = firstEpoch; epoch < end; epoch++)
      closed.add(new KeyFilter(epoch, await committed.readKeyFilter(epoch)));
    const runs = await reader.readKeyRuns();
    const { hashes, rows } = decodeKeys(runs);
    const index = new KeyIndex(closed, new OpenKeys(Math.max(epochKeys, hashes.length + 1)), committed);
    for (let key = 0; key < hashes.length; key++) index.add(hashes[key] as number, rows[key] as number);
    index.#savedKeys = hashes.length;
    index.#runs = runs.length;
    return index;
  }

  /** Returns every row that may have one of these hashes. */
  async find(hashes: readonly number[]): Promise<number[]> {
    const rows = new Set<number>();
    const found = this.closed.findMatches(hashes);
    if (found.length > 0) {
      const slots = [...new Set(found.map(({ epoch, hash }) => pageSlot(epoch, hash)))];
      const recent = slots.flatMap((slot) => this.#uncommittedPages.get(slot) ?? []);
      const stored = await this.committed.readKeyPages(slots.filter((slot) => !this.#uncommittedPages.has(slot)));
      collectRows(
        [...recent, ...stored],
        found.map(({ hash }) => hash),
        rows,
      );
    }
    this.open.collect(hashes, rows);
    return [...rows];
  }

  /** The key is certain to be found only after the next call of `closeFullEpochs`. */
  add(hash: number, row: number): void {
    if (this.open.count < this.open.capacity) this.open.add(hash, row);
    else this.#overflow.push([hash, row]);
  }

  async closeFullEpochs(writer: KeyWriter, progress: Progress): Promise<void> {
    while (this.open.count === this.open.capacity) {
      await this.#closeEpoch(writer, progress);
      for (const [hash, row] of this.#overflow.splice(0, this.open.capacity)) this.add(hash, row);
    }
  }

  /** Drops the oldest epoch if most of its rows are gone, and adds its remaining keys again. Returns whether it did. */
  async dropOldestEpoch(writer: KeyWriter, progress: Progress): Promise<boolean> {
    if (this.closed.isEmpty) return false;
    const first = this.closed.firstEpoch * PAGES;
    const { hashes, rows } = decodeKeys(
      await writer.readKeyPages(Array.from({ length: PAGES }, (_, page) => first + page)),
    );
    const used = await writer.findRowsInUse([...rows]);
    const left = [...rows.keys()].filter((key) => used.has(rows[key] as number));
    if (left.length > rows.length / 2) return false;
    await writer.dropKeyEpoch(this.closed.firstEpoch, { from: first, to: first + PAGES });
    this.closed.dropFirst();
    progress.firstEpoch = this.closed.firstEpoch;
    for (const key of left) this.add(hashes[key] as number, rows[key] as number);
    await this.closeFullEpochs(writer, progress);
    return true;
  }

  /** Call this before each commit. Call the returned function once the commit has been made. */
  async save(writer: KeyWriter): Promise<() => void> {
    const slots = [...this.#uncommittedPages.keys()];
    if (this.#savedKeys < this.open.count) await this.#saveRun(writer);
    return () => {
      for (const slot of slots) this.#uncommittedPages.delete(slot);
    };
  }

  async #saveRun(writer: KeyWriter): Promise<void> {
    if (this.#runs >= MOST_RUNS) await this.#dropRuns(writer);
    await writer.putKeyRun(this.#runs++, encodeKeys(this.open.keys, this.#savedKeys, this.open.count));
    this.#savedKeys = this.open.count;
  }

  async #dropRuns(writer: KeyWriter): Promise<void> {
    await writer.dropKeyRuns();
    this.#savedKeys = this.#runs = 0;
  }

  async #closeEpoch(writer: KeyWriter, progress: Progress): Promise<void> {
    await this.#dropRuns(writer);
    const { pages, filter } = buildPages(progress.epoch, this.open.keys);

    for (const { slot, keys } of pages) this.#uncommittedPages.set(slot, keys);
    await writer.putKeyEpoch(progress.epoch++, filter.bytes, pages);
    this.closed.add(filter);
    this.open.clear();
  }
}
