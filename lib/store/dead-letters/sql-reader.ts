import { Hash } from "../../spans/hash";
import { type Bound, queryDocuments, queryValue, type SqlReading, type SqlValue } from "../sql/database";
import { MINUTE_MS, TIME_FACETS, type TimeKind } from "./counts";
import { readEntries, readEntriesOfLetters, readNames } from "./sql-trail";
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
  type TrailEntry,
  type TrailFilter,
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

/** The row of a removed dead letter leaves out each of these fields that is null. */
export const NULL_WHEN_REMOVED = {
  origin: null,
  group: null,
  reason: null,
  brokerReason: null,
  gist: null,
  attempts: null,
  replayOf: null,
  operation: null,
} satisfies Partial<Rest>;

/** The values of the column `open`. */
export const OPEN = { yes: 1, no: 0, removed: -1 };

/** A quote inside a JSON string is escaped, so this pattern can match only the field. */
export const IS_UNDATED = `rest LIKE '%"timeOf":"sighting"%'`;

/** An index of this hash is much smaller than an index of the ids. */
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
    const { status, messageId, owner } = filter;
    const exact = { ...filter, status: status === "any" ? undefined : status };
    const activeFilters = (Object.keys(CONDITIONS) as (keyof DeadLetterFilter)[]).filter(
      (name) => exact[name] !== undefined,
    );
    const hash = messageId === undefined ? [] : [hashMessageId(messageId)];
    const where = [
      "open = ?",
      "(deadAt, id) > (?, ?)",
      ...hash.map(() => "messageHash = ?"),
      ...activeFilters.map((name) => CONDITIONS[name]),
    ].join(" AND ");
    const index =
      hash.length > 0 ? "DeadLetter_message_idx" : owner === undefined ? "DeadLetter_list_idx" : "x_DeadLetter_owner";
    const ids = `SELECT id FROM DeadLetter INDEXED BY ${index} WHERE ${where} ORDER BY deadAt, id LIMIT ?`;
    const values = [...(after ?? [-1, 0]), ...hash, ...activeFilters.map((name) => exact[name] as SqlValue), limit];
    const parts =
      status === "any" ? [OPEN.yes, OPEN.no, ...hash.map(() => OPEN.removed)] : [Number(isOpen(status ?? "unclaimed"))];
    const found: DeadLetter[][] = [];
    for (const open of parts) found.push(await this.#letters(`id IN (${ids})`, [open, ...values]));
    return found
      .flat()
      .sort((a, b) => a.deadAt - b.deadAt || a.id - b.id)
      .slice(0, limit);
  }

  async openIdsOfCause(cause: number, diedBy: number): Promise<number[]> {
    const rest = "FROM DeadLetter INDEXED BY DeadLetter_list_idx WHERE open = 1 AND deadAt <= ? AND cause = ?";
    return (await this.sql.plain<[number]>(["id"], rest, [diedBy, cause])).flat();
  }

  async closedBefore(times: { closed: number; withOriginal: number }, limit: number): Promise<DeadLetter[]> {
    const isFree = "closedAt < ? OR NOT EXISTS (SELECT 1 FROM Custody WHERE letter = DeadLetter.id)";
    const ids = `SELECT id FROM DeadLetter INDEXED BY x_DeadLetter_closed WHERE closedAt < ? AND (${isFree}) AND place <> 'taking' ORDER BY closedAt LIMIT ?`;
    const found = await this.#letters(`id IN (${ids})`, [times.closed, times.withOriginal, limit]);
    return found.sort((a, b) => (a.closedAt as number) - (b.closedAt as number));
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

  async hasOriginalClosedBefore(time: number): Promise<boolean> {
    const query = "SELECT 1 FROM Custody CROSS JOIN DeadLetter WHERE id = letter AND closedAt < ? LIMIT 1";
    return (await this.sql.all(query, [time])).length > 0;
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

  async oldest(kind: TimeKind): Promise<Map<string, number>> {
    // The counts give the hour, and then the minute, in which to start searching.
    const { hour, minute } = TIME_FACETS[kind];
    const open = "status IN ('unclaimed', 'claimed')";
    const hours = `SELECT queue, min(at) AS first FROM DeadLetterCount WHERE facet = '${hour}' AND ${open} GROUP BY queue`;
    const firstMinute = `SELECT at FROM DeadLetterCount WHERE facet = '${minute}' AND at >= hours.first * 60 AND queue = hours.queue AND ${open} ORDER BY at LIMIT 1`;
    const isOwn = `queue = hours.queue AND ${kind === "died" ? "NOT" : ""} ${IS_UNDATED}`;
    const first = `SELECT deadAt FROM DeadLetter INDEXED BY DeadLetter_list_idx WHERE open = 1 AND deadAt >= (${firstMinute}) * ${MINUTE_MS} AND ${isOwn} ORDER BY deadAt LIMIT 1`;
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

  audit(filter: TrailFilter, limit: number): Promise<TrailEntry[]> {
    return readEntries(this.sql, filter, limit);
  }

  auditOfLetters(ids: number[]): Promise<Map<number, TrailEntry[]>> {
    return readEntriesOfLetters(this.sql, ids);
  }

  async auditedLetters(
    entry: number,
    { queue, after = 0 }: { queue?: string; after?: number },
    limit: number,
  ): ReturnType<DeadLetterReader["auditedLetters"]> {
    // A subquery, unlike a join, leaves the planner no choice but to begin with the entry's links.
    const read = (column: string): string => `(SELECT ${column} FROM DeadLetter WHERE id = letter)`;
    const rest = `FROM AuditLink WHERE audit = ? AND letter > ? ${queue === undefined ? "" : `AND ${read("queue")} = ?`} ORDER BY letter LIMIT ?`;
    const values = [entry, after, queue ?? [], limit].flat();
    const rows = await this.sql.plain<[number, string | null]>(["letter", read("messageId")], rest, values);
    return rows.map(([id, messageId]) => ({ id, messageId }));
  }

  auditNames(of: "queue" | "actor"): Promise<string[]> {
    return readNames(this.sql, of);
  }

  sources(): Promise<SourceState[]> {
    return queryDocuments(this.sql, "SELECT json FROM Source");
  }

  replays(
    { queue, state, before = Number.MAX_SAFE_INTEGER }: Parameters<DeadLetterReader["replays"]>[0],
    limit: number,
  ): Promise<Replay[]> {
    // A quote inside a JSON string is escaped, so each of these texts can match only its field.
    const fields = Object.entries({ queue, state }).flatMap(([name, value]) =>
      value === undefined ? [] : `"${name}":${JSON.stringify(value)}`,
    );
    const where = ["id < ?", ...fields.map(() => "instr(json, ?) > 0")].join(" AND ");
    return queryDocuments(this.sql, `SELECT json FROM Replay WHERE ${where} ORDER BY id DESC LIMIT ?`, [
      before,
      ...fields,
      limit,
    ]);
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
      return (letter.removedAt ? { ...NULL_WHEN_REMOVED, ...letter } : letter) as DeadLetter;
    });
    return letters.sort((a, b) => a.id - b.id);
  }
}
