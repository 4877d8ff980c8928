/** Small documents that are found by id, or listed by time: alerts, silences and the like. Times are epoch milliseconds. */
export interface RecordStore {
  get(kind: string, id: string): Promise<string | undefined>;
  /** Newest first. */
  list(kind: string, between: { from: number; to: number }, limit: number): Promise<string[]>;
  /** All are synced together, or none is. */
  commit(changes: RecordChange[]): Promise<void>;
  dropBefore(kind: string, time: number): Promise<void>;
}

export interface RecordChange {
  kind: string;
  id: string;
  at: number;
  /** Null removes it. */
  json: string | null;
}

/** The records of one kind, with their type. */
export class RecordKind<T extends { id: string }> {
  constructor(
    readonly name: string,
    private readonly timeOf: (record: T) => number,
  ) {}

  async get(records: RecordStore, id: string): Promise<T | undefined> {
    const json = await records.get(this.name, id);
    return json === undefined ? undefined : JSON.parse(json);
  }

  /** Newest first. */
  async list(records: RecordStore, { from = 0, to = Number.MAX_SAFE_INTEGER, limit = 10_000 } = {}): Promise<T[]> {
    return (await records.list(this.name, { from, to }, limit)).map((json) => JSON.parse(json));
  }

  put(record: T): RecordChange {
    return { kind: this.name, id: record.id, at: Math.round(this.timeOf(record)), json: JSON.stringify(record) };
  }

  drop(id: string): RecordChange {
    return { kind: this.name, id, at: 0, json: null };
  }
}
