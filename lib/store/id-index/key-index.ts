import type { PartitionReader, PartitionWriter, Progress } from "../partition";
import { Filters, KeyFilter } from "./key-filter";
import { buildPages, collectRows, decodeKeys, encodeKeys, PAGES, pageSlot } from "./key-pages";
import { OpenKeys } from "./open-keys";

type KeyReader = Pick<PartitionReader, "progress" | "keyRuns" | "keyPages" | "rowsInUse">;
type KeyWriter = KeyReader & Pick<PartitionWriter, "putKeyRun" | "dropKeyRuns" | "putKeyEpoch" | "dropKeyEpoch">;

/** Every look-up outside the accountant reads all the runs, so beyond this many they are written again as one. */
const MOST_RUNS = 256;

/** Finds rows by key hash, for their one writer. The open epoch is in memory, and so is a filter of each closed one. */
export class KeyIndex {
  #saved = 0;
  #runs = 0;
  /** What the open epoch had no room for. */
  #waiting: [hash: number, row: number][] = [];
  /** By slot, the pages that are not yet known to be committed. */
  readonly #recent = new Map<number, Buffer>();

  private constructor(
    private readonly closed: Filters,
    private readonly open: OpenKeys,
    private readonly outside: Pick<PartitionReader, "keyPages">,
  ) {}

  /** `outside` reads what is committed, without waiting for the writer. */
  static async load(
    reader: KeyReader,
    outside: Pick<PartitionReader, "keyPages" | "keyFilter">,
    epochKeys: number,
  ): Promise<KeyIndex> {
    const { firstEpoch, epoch: end } = await reader.progress();
    const closed = new Filters(firstEpoch);
    for (let epoch = firstEpoch; epoch < end; epoch++) closed.add(new KeyFilter(epoch, await outside.keyFilter(epoch)));
    const runs = await reader.keyRuns();
    const { hashes, rows } = decodeKeys(runs);
    const index = new KeyIndex(closed, new OpenKeys(Math.max(epochKeys, hashes.length + 1)), outside);
    for (let key = 0; key < hashes.length; key++) index.add(hashes[key] as number, rows[key] as number);
    index.#saved = hashes.length;
    index.#runs = runs.length;
    return index;
  }

  /** Every row that may have one of these hashes. */
  async find(hashes: readonly number[]): Promise<number[]> {
    const rows = new Set<number>();
    const found = this.closed.ask(hashes);
    if (found.length > 0) {
      const slots = [...new Set(found.map(({ epoch, hash }) => pageSlot(epoch, hash)))];
      const recent = slots.flatMap((slot) => this.#recent.get(slot) ?? []);
      const stored = await this.outside.keyPages(slots.filter((slot) => !this.#recent.has(slot)));
      collectRows(
        [...recent, ...stored],
        found.map(({ hash }) => hash),
        rows,
      );
    }
    this.open.collect(hashes, rows);
    return [...rows];
  }

  /** It is sure to be found once `file` has been called. */
  add(hash: number, row: number): void {
    if (this.open.count < this.open.capacity) this.open.add(hash, row);
    else this.#waiting.push([hash, row]);
  }

  async file(writer: KeyWriter, progress: Progress): Promise<void> {
    while (this.open.count === this.open.capacity) {
      await this.#closeEpoch(writer, progress);
      for (const [hash, row] of this.#waiting.splice(0, this.open.capacity)) this.add(hash, row);
    }
  }

  /** Once most of its rows are gone, files the rest again. Says whether it did. */
  async dropOldestEpoch(writer: KeyWriter, progress: Progress): Promise<boolean> {
    if (this.closed.isEmpty) return false;
    const first = this.closed.firstEpoch * PAGES;
    const { hashes, rows } = decodeKeys(
      await writer.keyPages(Array.from({ length: PAGES }, (_, page) => first + page)),
    );
    const used = await writer.rowsInUse([...rows]);
    const left = [...rows.keys()].filter((key) => used.has(rows[key] as number));
    if (left.length > rows.length / 2) return false;
    await writer.dropKeyEpoch(this.closed.firstEpoch, { from: first, to: first + PAGES });
    this.closed.dropFirst();
    progress.firstEpoch = this.closed.firstEpoch;
    for (const key of left) this.add(hashes[key] as number, rows[key] as number);
    await this.file(writer, progress);
    return true;
  }

  /** Call before each commit, and call what it gives once that is made. */
  async save(writer: KeyWriter): Promise<() => void> {
    const slots = [...this.#recent.keys()];
    if (this.#saved < this.open.count) await this.#saveRun(writer);
    return () => {
      for (const slot of slots) this.#recent.delete(slot);
    };
  }

  async #saveRun(writer: KeyWriter): Promise<void> {
    if (this.#runs >= MOST_RUNS) await this.#dropRuns(writer);
    await writer.putKeyRun(this.#runs++, encodeKeys(this.open.keys, this.#saved, this.open.count));
    this.#saved = this.open.count;
  }

  async #dropRuns(writer: KeyWriter): Promise<void> {
    await writer.dropKeyRuns();
    this.#saved = this.#runs = 0;
  }

  async #closeEpoch(writer: KeyWriter, progress: Progress): Promise<void> {
    await this.#dropRuns(writer);
    const { pages, filter } = buildPages(progress.epoch, this.open.keys);

    for (const { slot, keys } of pages) this.#recent.set(slot, keys);
    await writer.putKeyEpoch(progress.epoch++, filter.bytes, pages);
    this.closed.add(filter);
    this.open.clear();
  }
}
