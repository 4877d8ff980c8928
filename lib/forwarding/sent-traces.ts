// Remembers which traces of each journal block a sampled destination was sent. A trace that is chosen later then has only
// its other blocks sent, and a trace that was begun is continued.
import { type RecordChange, RecordKind, type RecordStore } from "../store/records";

const POSITIONS_PER_RECORD = 4096;

interface SentRecord {
  id: string;
  /** For each block's position and each trace id, the share of such traces that was being sent. */
  blocks: Record<number, Record<string, number>>;
}

/** Holds the records that one round of forwarding reads and changes. */
export class SentTraces {
  readonly #read = new Map<string, SentRecord>();
  readonly #changed = new Map<SentRecord, number>();

  constructor(
    private readonly records: RecordStore,
    private readonly destination: string,
  ) {}

  get changes(): RecordChange[] {
    return Array.from(this.#changed, ([record, partition]) => this.#kind(partition).put(record));
  }

  /** Returns the share with which the trace's spans in this block were sent, or undefined if they were not sent. */
  async find(partition: number, position: number, traceId: string): Promise<number | undefined> {
    return (await this.#load(partition, position)).blocks[position]?.[traceId];
  }

  async add(partition: number, position: number, traceId: string, share: number): Promise<void> {
    const record = await this.#load(partition, position);
    record.blocks[position] ??= {};
    record.blocks[position][traceId] = share;
    this.#changed.set(record, partition);
  }

  /** Removes the records of the blocks that retention has passed. */
  async dropUpTo(positions: number[]): Promise<void> {
    for (const [partition, position] of positions.entries())
      await this.records.dropBefore(this.#kind(partition).name, Math.floor(position / POSITIONS_PER_RECORD));
  }

  #kind(partition: number): RecordKind<SentRecord> {
    return new RecordKind(`sentTraces ${partition} ${this.destination}`, ({ id }) => Number(id));
  }

  async #load(partition: number, position: number): Promise<SentRecord> {
    const id = String(Math.floor(position / POSITIONS_PER_RECORD));
    const key = `${partition} ${id}`;
    if (!this.#read.has(key))
      this.#read.set(key, (await this.#kind(partition).get(this.records, id)) ?? { id, blocks: {} });
    return this.#read.get(key) as SentRecord;
  }
}
