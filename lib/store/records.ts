/**
 * Small JSON documents that hold Goodput's own state, such as alerts and sessions. A record is found by its id, or
 * listed by its time in epoch milliseconds. Data that people edit belongs in a typed table: see ./prisma/tables.ts.
 */
export interface RecordStore {
  get(kind: string, id: string): Promise<string | undefined>;
  /** The newest record comes first. */
  list(kind: string, between: { from: number; to: number }, limit: number): Promise<string[]>;
  /** Either all of the changes are committed and synced, or none is. */
  commit(changes: RecordChange[]): Promise<void>;
  dropBefore(kind: string, time: number): Promise<void>;
}

export interface RecordChange {
  kind: string;
  id: string;
  at: number;
  /** Null removes the record. */
  json: string | null;
}

/** Gives typed access to the records of one kind. */
export class RecordKind<T extends { id: string }> {
  constructor(
    readonly name: string,
    private readonly getTime: (record: T) => number,
  ) {}

  async get(records: RecordStore, id: string): Promise<T | undefined> {
    const json = await records.get(this.name, id);
    return json === undefined ? undefined : JSON.parse(json);
  }

  /** The newest record comes first. */
  async list(records: RecordStore, { from = 0, to = Number.MAX_SAFE_INTEGER, limit = 10_000 } = {}): Promise<T[]> {
    return (await records.list(this.name, { from, to }, limit)).map((json) => JSON.parse(json));
  }

  put(record: T): RecordChange {
    return { kind: this.name, id: record.id, at: Math.round(this.getTime(record)), json: JSON.stringify(record) };
  }

  drop(id: string): RecordChange {
    return { kind: this.name, id, at: 0, json: null };
  }
}
