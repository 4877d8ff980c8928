import { Hash } from "../../spans/hash";
import { type Bound, queryDocuments, queryValue, type SqlReading, type SqlValue } from "../sql/database";
import { HOUR_MS } from "./counts";
import {
  type Cause,
  type Content,
  type Count,
  type DeadLetter,
  type DeadLetterFilter,
  type DeadLetterReader,
  type Facet,
  type ItemState,
  isOpen,
  type Position,
  type Replay,
  type ReplayItem,
  type SourceState,
  type Status,
  type Verdict,
} from "./store";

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

/** The hash is short enough to keep in the index of the dead-letter list. */
export const hashMessageId = (id: string | null): number => (id === null ? 0 : new Hash().reset().text(id).bits32 >> 8);

/**
 * Joins a replay's item to its dead letter. The pattern relies on another field always following `replay` in `sent`.
 */
const NOT_DONE = `replay = ? AND letter = DeadLetter.id AND state IN ('sent', 'doubt', 'died') AND sent LIKE '%"replay":' || replay || ',%'`;

const CONDITIONS: Record<keyof DeadLetterFilter, string> = {
  status: "status = ?",
  queue: "queue = ?",
  cause: "cause = ?",
  verdict: "verdict = ?",
  place: "place = ?",
  owner: "owner = ?",
  messageId: "messageId = ?",
  deadBefore: "deadAt < ?",
  replay: `EXISTS (SELECT 1 FROM ReplayItem WHERE ${NOT_DONE})`,
  upTo: "id <= ?",
};

export class SqlDeadLetterReader<S extends SqlReading = SqlReading> implements DeadLetterReader {
  constructor(protected readonly sql: S) {}

  async lastId(): Promise<number> {
    return (await queryValue<number>(this.sql, "SELECT max(id) FROM DeadLetter")) ?? 0;
  }

  letters(ids: number[]): Promise<DeadLetter[]> {
    return this.#letters("id IN ?", [ids]);
  }

  async find(by: "fingerprint" | "operation" | "messageId", values: string[]): Promise<DeadLetter[]> {
    return values.length
      ? this.#letters(`${by} IN ? ${by === "messageId" ? "AND sent IS NOT NULL" : ""}`, [values])
      : [];
  }

  async list(filter: DeadLetterFilter, after: Position | undefined, limit: number): Promise<DeadLetter[]> {
    const activeFilters = (Object.keys(CONDITIONS) as (keyof DeadLetterFilter)[]).filter(
      (name) => filter[name] !== undefined,
    );
    const hash = filter.messageId === undefined ? [] : [hashMessageId(filter.messageId)];
    const where = [
      "open = ?",
      "(deadAt, id) > (?, ?)",
      ...hash.map(() => "messageHash = ?"),
      ...activeFilters.map((name) => CONDITIONS[name]),
    ].join(" AND ");
    const index = filter.owner === undefined || hash.length > 0 ? "DeadLetter_list_idx" : "x_DeadLetter_owner";
    const ids = `SELECT id FROM DeadLetter INDEXED BY ${index} WHERE ${where} ORDER BY deadAt, id LIMIT ?`;
    const values = [
      Number(isOpen(filter.status ?? "unclaimed")),
      ...(after ?? [-1, 0]),
      ...hash,
      ...activeFilters.map((name) => filter[name] as SqlValue),
      limit,
    ];
    return (await this.#letters(`id IN (${ids})`, values)).sort((a, b) => a.deadAt - b.deadAt);
  }

  async content(id: number): Promise<Content | undefined> {
    return (await queryDocuments<Content>(this.sql, "SELECT json FROM Content WHERE letter = ?", [id]))[0];
  }

  // The column `sealed` holds the encrypted original.
  async custody(ids: number[]): Promise<Map<number, Buffer>> {
    return new Map(await this.sql.all<[number, Buffer]>("SELECT letter, sealed FROM Custody WHERE letter IN ?", [ids]));
  }

  async hasCustody(): Promise<boolean> {
    return (await this.sql.all("SELECT 1 FROM Custody LIMIT 1")).length > 0;
  }

  async inCustody(ids: number[]): Promise<Set<number>> {
    if (ids.length === 0) return new Set();
    return new Set((await this.sql.all<[number]>("SELECT letter FROM Custody WHERE letter IN ?", [ids])).flat());
  }

  async countKeptOriginals(replay: number): Promise<number> {
    const kept = "EXISTS (SELECT 1 FROM Custody WHERE Custody.letter = DeadLetter.id)";
    const query = `SELECT count(*) FROM ReplayItem CROSS JOIN DeadLetter WHERE ${NOT_DONE} AND open = 1 AND ${kept}`;
    return (await queryValue<number>(this.sql, query, [replay])) as number;
  }

  async counts(facet: Facet, between?: { from: number; to: number }): Promise<Count[]> {
    type Row = [string, Status, number, number, number];
    const rest = "FROM DeadLetterCount WHERE facet = ?";
    const rows = await (between
      ? this.sql.plain<Row>(
          ["queue", "status", "cause", "0", "sum(count)"],
          `${rest} AND at >= ? AND at < ? GROUP BY queue, status, cause`,
          [facet, between.from, between.to],
        )
      : this.sql.plain<Row>(["queue", "status", "cause", "at", "count"], rest, [facet]));
    return rows.map(([queue, status, cause, at, count]) => ({ queue, status, cause, at, count }));
  }

  async oldest(): Promise<Map<string, number>> {
    // The counts give the hour in which to start searching.
    const hours =
      "SELECT queue, min(at) AS first FROM DeadLetterCount WHERE facet = 'diedHour' AND status IN ('unclaimed', 'claimed') GROUP BY queue";
    const first = `SELECT deadAt FROM DeadLetter INDEXED BY DeadLetter_list_idx WHERE open = 1 AND deadAt >= hours.first * ${HOUR_MS} AND queue = hours.queue ORDER BY deadAt LIMIT 1`;
    return new Map(await this.sql.all<[string, number]>(`SELECT queue, (${first}) FROM (${hours}) AS hours`));
  }

  async causes(ids: number[]): Promise<Map<number, Cause>> {
    return new Map(
      (await queryDocuments<Cause>(this.sql, "SELECT json FROM Cause WHERE id IN ?", [ids])).map((cause) => [
        cause.id,
        cause,
      ]),
    );
  }

  async causeCount(): Promise<number> {
    return (await queryValue<number>(this.sql, "SELECT count(*) FROM Cause")) as number;
  }

  audit(
    { letter, before = Number.MAX_SAFE_INTEGER }: { letter?: number; before?: number },
    limit: number,
  ): ReturnType<DeadLetterReader["audit"]> {
    const own = letter === undefined ? "" : "AND id IN (SELECT audit FROM AuditLink WHERE letter = ?)";
    return queryDocuments(
      this.sql,
      `SELECT json FROM Audit WHERE id < ? ${own} ORDER BY id DESC LIMIT ?`,
      [before, letter ?? [], limit].flat(),
    );
  }

  sources(): Promise<SourceState[]> {
    return queryDocuments(this.sql, "SELECT json FROM Source");
  }

  async replays({ queue, state }: Partial<Pick<Replay, "queue" | "state">>, limit: number): Promise<Replay[]> {
    // A quote inside a JSON string is escaped, so this pattern can match only the field.
    const all = await queryDocuments<Replay>(this.sql, "SELECT json FROM Replay WHERE json LIKE ? ORDER BY id DESC", [
      state ? `%"state":"${state}"%` : "%",
    ]);
    return all.filter((replay) => (queue ?? replay.queue) === replay.queue).slice(0, limit);
  }

  async replay(id: number): Promise<Replay | undefined> {
    return (await queryDocuments<Replay>(this.sql, "SELECT json FROM Replay WHERE id = ?", [id]))[0];
  }

  async items(replay: number, state: ItemState, after: number, limit: number): Promise<ReplayItem[]> {
    const rest = "FROM ReplayItem WHERE replay = ? AND state = ? AND letter > ? ORDER BY letter LIMIT ?";
    const rows = await this.sql.plain<[number, Verdict, string]>(["letter", "verdict", "why"], rest, [
      replay,
      state,
      after,
      limit,
    ]);
    return rows.map(([letter, verdict, why]) => ({ replay, letter, state, verdict, why }));
  }

  async itemCounts(replay: number): ReturnType<DeadLetterReader["itemCounts"]> {
    const by = "state, why, verdict";
    const query = `SELECT ${by}, count(*) FROM ReplayItem WHERE replay = ? GROUP BY ${by} ORDER BY ${by}`;
    const rows = await this.sql.all<[ItemState, string, Verdict, number]>(query, [replay]);
    return rows.map(([state, why, verdict, count]) => ({ state, why, verdict, count }));
  }

  async #letters(where: string, values: Bound[]): Promise<DeadLetter[]> {
    const rows = await this.sql.plain<[string, string | null, ...SqlValue[]]>(
      ["rest", "sent", ...OWN_COLUMN],
      `FROM DeadLetter WHERE ${where}`,
      values,
    );
    const letters = rows.map((row) => {
      const letter = JSON.parse(row[0]);
      letter.sent = row[1] && JSON.parse(row[1]);
      for (let at = 0; at < OWN_COLUMN.length; at++) letter[OWN_COLUMN[at] as string] = row[at + 2];
      return letter as DeadLetter;
    });
    return letters.sort((a, b) => a.id - b.id);
  }
}
