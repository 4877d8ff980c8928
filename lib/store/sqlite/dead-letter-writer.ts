import { movementsOf } from "../dead-letter-counts";
import {
  type AuditEntry,
  type Cause,
  type Change,
  type Content,
  type DeadLetter,
  type DeadLetterWriter,
  isOpen,
  type Replay,
  type ReplayItem,
  type SourceState,
} from "../dead-letters";
import { LISTED, type SqlValue } from "./connection";
import { SqliteDeadLetterReader } from "./dead-letter-reader";

const COLUMNS =
  "id, fingerprint, open, deadAt, queue, cause, verdict, status, place, owner, messageId, operation, sent, rest";

function rowOf(letter: DeadLetter): SqlValue[] {
  const { id, fingerprint, deadAt, queue, cause, verdict, status, place, owner, messageId, sent, ...rest } = letter;
  const indexed = [id, fingerprint, Number(isOpen(status)), deadAt, queue, cause, verdict, status, place, owner];
  return [...indexed, messageId, rest.operation?.text ?? null, sent && JSON.stringify(sent), JSON.stringify(rest)];
}

export class SqliteDeadLetterWriter extends SqliteDeadLetterReader implements DeadLetterWriter {
  async put(changes: Change[]): Promise<void> {
    const revised = changes.flatMap(({ before }) => before?.id ?? []);
    this.connection.run(`DELETE FROM DeadLetter WHERE id IN ${LISTED}`, [JSON.stringify(revised)]);
    this.#insert(
      `FAIL INTO DeadLetter (${COLUMNS})`,
      changes.map(({ after }) => rowOf(after)),
    );
    for (const { facet, at, queue, status, cause, count } of movementsOf(changes)) {
      const key = [facet, at, queue, status, cause];
      this.connection.run(
        "INSERT INTO DeadLetterCount VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
        [...key, count],
      );
      if (count < 0)
        this.connection.run(
          "DELETE FROM DeadLetterCount WHERE (facet, at, queue, status, cause) = (?, ?, ?, ?, ?) AND count = 0",
          key,
        );
    }
  }

  async putContents(contents: [number, Content][]): Promise<void> {
    this.#insert(
      "FAIL INTO Content",
      contents.map(([id, content]) => [id, JSON.stringify(content)]),
    );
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

  #insert(into: string, rows: SqlValue[][]): void {
    if (rows[0]) this.connection.insert(`INSERT OR ${into}`, rows[0].length, rows.flat());
  }
}
