import { movementsOf } from "../dead-letter-counts";
import {
  type AuditEntry,
  type Cause,
  type Change,
  type DeadLetter,
  type DeadLetterWriter,
  isOpen,
  type Replay,
  type ReplayItem,
  type SourceState,
} from "../dead-letters";
import { LISTED, type SqlValue } from "./connection";
import { messageHashOf, type Rest, SqliteDeadLetterReader } from "./dead-letter-reader";

const COLUMNS =
  "id, fingerprint, open, deadAt, queue, cause, verdict, status, place, owner, messageId, messageHash, operation, sent, rest";

// Spelled out, as spreading an object of this size costs more than storing it.
function rowOf(letter: DeadLetter): SqlValue[] {
  const { id, fingerprint, deadAt, queue, cause, verdict, status, place, owner, messageId, sent, operation } = letter;
  const {
    body,
    format,
    queueGuessed,
    origin,
    group,
    timeOf,
    reason,
    brokerReason,
    gist,
    attempts,
    clues,
    replayOf,
    closedAt,
  } = letter;
  const rest: Rest = {
    body,
    format,
    queueGuessed,
    origin,
    group,
    timeOf,
    reason,
    brokerReason,
    gist,
    attempts,
    clues,
    replayOf,
    closedAt,
    operation,
  };
  return [
    id,
    fingerprint,
    Number(isOpen(status)),
    deadAt,
    queue,
    cause,
    verdict,
    status,
    place,
    owner,
    messageId,
    messageHashOf(messageId),
    operation?.text ?? null,
    sent && JSON.stringify(sent),
    JSON.stringify(rest),
  ];
}

export class SqliteDeadLetterWriter extends SqliteDeadLetterReader implements DeadLetterWriter {
  async put(changes: Change[]): Promise<void> {
    const revised = changes.flatMap(({ before }) => before?.id ?? []);
    this.connection.run(`DELETE FROM DeadLetter WHERE id IN ${LISTED}`, [JSON.stringify(revised)]);
    this.#insert(
      `FAIL INTO DeadLetter (${COLUMNS})`,
      changes.map(({ after }) => rowOf(after)),
    );
    const movements = movementsOf(changes).map(({ facet, at, queue, status, cause, count }) => [
      facet,
      at,
      queue,
      status,
      cause,
      count,
    ]);
    this.#insert("FAIL INTO DeadLetterCount", movements, "ON CONFLICT DO UPDATE SET count = count + excluded.count");
    const emptied =
      "DELETE FROM DeadLetterCount WHERE (facet, at, queue, status, cause) = (?, ?, ?, ?, ?) AND count = 0";
    for (const row of movements) if ((row[5] as number) < 0) this.connection.run(emptied, row.slice(0, 5));
  }

  async putContents(contents: [number, string][]): Promise<void> {
    this.#insert("FAIL INTO Content", contents);
  }

  async putCustody(originals: [number, Buffer][]): Promise<void> {
    this.#insert("REPLACE INTO Custody", originals);
  }

  async dropCustody(ids: number[]): Promise<void> {
    this.connection.run(`DELETE FROM Custody WHERE letter IN ${LISTED}`, [JSON.stringify(ids)]);
  }

  async putCauses(causes: Cause[]): Promise<void> {
    this.#insert(
      "REPLACE INTO Cause",
      causes.map((cause) => [cause.id, JSON.stringify(cause)]),
    );
  }

  async record(entry: AuditEntry, letters: number[]): Promise<void> {
    const id = (this.connection.value<number>("SELECT max(id) FROM Audit") ?? 0) + 1;
    this.#insert("FAIL INTO Audit", [[id, JSON.stringify({ id, ...entry, count: letters.length })]]);
    this.#insert(
      "IGNORE INTO AuditLink",
      letters.map((letter) => [letter, id]),
    );
  }

  async putSource(source: SourceState): Promise<void> {
    this.#insert("REPLACE INTO Source", [[source.name, JSON.stringify(source)]]);
  }

  async putReplay(replay: Replay): Promise<void> {
    this.#insert("REPLACE INTO Replay", [[replay.id, JSON.stringify(replay)]]);
  }

  async putItems(items: ReplayItem[]): Promise<void> {
    this.#insert(
      "FAIL INTO ReplayItem",
      items.map(({ replay, letter, state, verdict, why }) => [replay, letter, state, verdict, why]),
    );
  }

  async moveItems(items: Omit<ReplayItem, "verdict">[]): Promise<void> {
    const sql = "UPDATE ReplayItem SET state = ?, why = ? WHERE replay = ? AND letter = ?";
    for (const { replay, letter, state, why } of items) this.connection.run(sql, [state, why, replay, letter]);
  }

  #insert(into: string, rows: SqlValue[][], tail?: string): void {
    const values: SqlValue[] = [];
    for (const row of rows) for (const value of row) values.push(value);
    if (rows[0]) this.connection.insert(`INSERT OR ${into}`, rows[0].length, values, tail);
  }
}
