import { Hash } from "../../spans/hash";
import { HOUR_MS } from "../dead-letter-counts";
import {
  type Cause,
  type Content,
  type Count,
  type DeadLetter,
  type DeadLetterReader,
  type Facet,
  type Filter,
  type ItemState,
  isOpen,
  type Position,
  type Replay,
  type ReplayItem,
  type SourceState,
} from "../dead-letters";
import { type Connection, LISTED, type SqlValue } from "./connection";

const OWN_COLUMN = [
  "id",
  "fingerprint",
  "deadAt",
  "queue",
  "cause",
  "verdict",
  "status",
  "place",
  "owner",
  "messageId",
] as const;
export type Rest = Omit<DeadLetter, (typeof OWN_COLUMN)[number] | "sent">;
/** The two objects are joined as text, so that each dead letter is parsed whole. */
const LETTER = `rtrim(json_object(${OWN_COLUMN.map((name) => `'${name}', ${name}`)}), '}') || ',"sent":' || coalesce(sent, 'null') || ',' || substr(rest, 2)`;

/** Short enough to keep in the list's index. */
export const messageHashOf = (id: string | null): number => (id === null ? 0 : new Hash().reset().text(id).bits32 >> 8);

const CONDITIONS: Record<keyof Filter, string> = {
  status: "status = ?",
  queue: "queue = ?",
  cause: "cause = ?",
  verdict: "verdict = ?",
  place: "place = ?",
  owner: "owner = ?",
  messageId: "messageId = ?",
  deadBefore: "deadAt < ?",
  upTo: "id <= ?",
};

export class SqliteDeadLetterReader implements DeadLetterReader {
  constructor(protected readonly connection: Connection) {}

  async lastId(): Promise<number> {
    return this.connection.value<number>("SELECT max(id) FROM DeadLetter") ?? 0;
  }

  async letters(ids: number[]): Promise<DeadLetter[]> {
    return this.#letters(`id IN ${LISTED}`, [JSON.stringify(ids)]);
  }

  async find(by: "fingerprint" | "operation" | "messageId", values: string[]): Promise<DeadLetter[]> {
    const replayed = by === "messageId" ? "AND sent IS NOT NULL" : "";
    return values.length ? this.#letters(`${by} IN ${LISTED} ${replayed}`, [JSON.stringify(values)]) : [];
  }

  async list(filter: Filter, after: Position | undefined, limit: number): Promise<DeadLetter[]> {
    const given = (Object.keys(CONDITIONS) as (keyof Filter)[]).filter((name) => filter[name] !== undefined);
    const where = [
      "open = ?",
      "(deadAt, id) > (?, ?)",
      "messageHash = coalesce(?, messageHash)",
      ...given.map((name) => CONDITIONS[name]),
    ].join(" AND ");
    const ids = `SELECT id FROM DeadLetter INDEXED BY DeadLetter_list_idx WHERE ${where} ORDER BY deadAt, id LIMIT ?`;
    const hash = filter.messageId === undefined ? null : messageHashOf(filter.messageId);
    const open = Number(isOpen(filter.status ?? "unclaimed"));
    const values = [open, ...(after ?? [-1, 0]), hash, ...given.map((name) => filter[name] as SqlValue), limit];
    return this.#letters(`id IN (${ids})`, values).sort((a, b) => a.deadAt - b.deadAt);
  }

  async content(id: number): Promise<Content | undefined> {
    return this.#documents<Content>("SELECT json FROM Content WHERE letter = ?", [id])[0];
  }

  async custody(ids: number[]): Promise<Map<number, Buffer>> {
    const sql = `SELECT letter, sealed FROM Custody WHERE letter IN ${LISTED}`;
    return new Map(this.connection.all<[number, Buffer]>(sql, [JSON.stringify(ids)]));
  }

  async counts(facet: Facet, between?: { from: number; to: number }): Promise<Count[]> {
    const rows = between
      ? "SELECT queue, status, cause, 0 AS at, sum(count) AS count FROM DeadLetterCount WHERE facet = ? AND at >= ? AND at < ? GROUP BY queue, status, cause"
      : "SELECT * FROM DeadLetterCount WHERE facet = ?";
    const row = "json_object('queue', queue, 'status', status, 'cause', cause, 'at', at, 'count', count)";
    const values = between ? [facet, between.from, between.to] : [facet];
    return this.connection.json(`SELECT json_group_array(${row}) FROM (${rows})`, values);
  }

  async oldest(): Promise<Map<string, number>> {
    // The counts say in which hour to start looking.
    const hours = `SELECT queue, min(at) AS hour FROM DeadLetterCount
      WHERE facet = 'diedHour' AND status IN ('unclaimed', 'claimed') GROUP BY queue`;
    const first = `SELECT deadAt FROM DeadLetter INDEXED BY DeadLetter_list_idx
      WHERE open = 1 AND deadAt >= hour * ${HOUR_MS} AND queue = hours.queue ORDER BY deadAt LIMIT 1`;
    return new Map(this.connection.all<[string, number]>(`SELECT queue, (${first}) FROM (${hours}) AS hours`));
  }

  async causes(ids: number[]): Promise<Map<number, Cause>> {
    const causes = this.#documents<Cause>(`SELECT json FROM Cause WHERE id IN ${LISTED}`, [JSON.stringify(ids)]);
    return new Map(causes.map((cause) => [cause.id, cause]));
  }

  async causeCount(): Promise<number> {
    return this.connection.value<number>("SELECT count(*) FROM Cause") as number;
  }

  async audit(
    { letter, before = Number.MAX_SAFE_INTEGER }: { letter?: number; before?: number },
    limit: number,
  ): ReturnType<DeadLetterReader["audit"]> {
    const own = letter === undefined ? "" : "AND id IN (SELECT audit FROM AuditLink WHERE letter = ?3)";
    const sql = `SELECT json FROM Audit WHERE id < ?1 ${own} ORDER BY id DESC LIMIT ?2`;
    return this.#documents(sql, letter === undefined ? [before, limit] : [before, limit, letter]);
  }

  async sources(): Promise<SourceState[]> {
    return this.#documents("SELECT json FROM Source");
  }

  async replays({ queue, state }: Partial<Pick<Replay, "queue" | "state">>, limit: number): Promise<Replay[]> {
    const where = "coalesce(json ->> 'queue' = ?, 1) AND coalesce(json ->> 'state' = ?, 1)";
    return this.#documents(`SELECT json FROM Replay WHERE ${where} ORDER BY id DESC LIMIT ?`, [
      queue ?? null,
      state ?? null,
      limit,
    ]);
  }

  async replay(id: number): Promise<Replay | undefined> {
    return this.#documents<Replay>("SELECT json FROM Replay WHERE id = ?", [id])[0];
  }

  async items(replay: number, state: ItemState, after: number, limit: number): Promise<ReplayItem[]> {
    const row = "json_object('replay', replay, 'letter', letter, 'state', state, 'verdict', verdict, 'why', why)";
    const rows = "SELECT * FROM ReplayItem WHERE replay = ? AND state = ? AND letter > ? ORDER BY letter LIMIT ?";
    return this.connection.json(`SELECT json_group_array(${row}) FROM (${rows})`, [replay, state, after, limit]);
  }

  async itemCounts(replay: number): ReturnType<DeadLetterReader["itemCounts"]> {
    const sql = "SELECT state, why, count(*) FROM ReplayItem WHERE replay = ? GROUP BY state, why";
    return this.connection
      .all<[ItemState, string, number]>(sql, [replay])
      .map(([state, why, count]) => ({ state, why, count }));
  }

  #documents<T>(sql: string, values: SqlValue[] = []): T[] {
    return this.connection.all<[string]>(sql, values).map(([json]) => JSON.parse(json) as T);
  }

  #letters(where: string, values: SqlValue[]): DeadLetter[] {
    return this.connection
      .json<DeadLetter>(`SELECT '[' || group_concat(${LETTER}) || ']' FROM DeadLetter WHERE ${where}`, values)
      .sort((a, b) => a.id - b.id);
  }
}
