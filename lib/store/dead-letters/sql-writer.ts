import { groupBy } from "../../collections";
import { queryValue, type Sql, type SqlValue } from "../sql/database";
import { countChanges } from "./counts";
import { hashMessageId, type Rest, SqlDeadLetterReader } from "./sql-reader";
import {
  type AuditEntry,
  type Cause,
  type DeadLetter,
  type DeadLetterChange,
  type DeadLetterWriter,
  isOpen,
  type Replay,
  type ReplayItem,
  type SourceState,
} from "./store";

const COLUMNS =
  "id, fingerprint, open, deadAt, queue, cause, verdict, status, place, owner, messageId, messageHash, operation, sent, rest".split(
    ", ",
  );
const COUNT_KEY = ["facet", "at", "queue", "status", "cause"];

// The fields are written out one by one, because spreading an object of this size costs more than storing it.
function toRow(letter: DeadLetter): SqlValue[] {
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
    order: letter.order,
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
    hashMessageId(messageId),
    operation?.text ?? null,
    sent && JSON.stringify(sent),
    JSON.stringify(rest),
  ];
}

export class SqlDeadLetterWriter extends SqlDeadLetterReader<Sql> implements DeadLetterWriter {
  async put(changes: DeadLetterChange[]): Promise<void> {
    const revised = changes.flatMap(({ before }) => before?.id ?? []);
    if (revised.length > 0) await this.sql.run("DELETE FROM DeadLetter WHERE id IN ?", [revised]);
    const values: SqlValue[] = [];
    for (const { after } of changes) values.push(...toRow(after));
    await this.sql.insert("DeadLetter", COLUMNS, values);
    const movements = countChanges(changes);
    const toKey = ({ facet, at, queue, status, cause }: (typeof movements)[number]): SqlValue[] => [
      facet,
      at,
      queue,
      status,
      cause,
    ];
    // One statement cannot change a row twice, so decreases and increases go in separate statements.
    for (const [, some] of groupBy(movements, ({ count }) => count > 0))
      await this.sql.insert(
        "DeadLetterCount",
        [...COUNT_KEY, "count"],
        some.flatMap((each) => [...toKey(each), each.count]),
        `ON CONFLICT (${COUNT_KEY}) DO UPDATE SET count = DeadLetterCount.count + excluded.count`,
      );
    for (const each of movements)
      if (each.count < 0)
        await this.sql.run(
          `DELETE FROM DeadLetterCount WHERE (${COUNT_KEY}) = (?, ?, ?, ?, ?) AND count = 0`,
          toKey(each),
        );
  }

  putContents(contents: [number, string][]): Promise<void> {
    return this.sql.insert("Content", ["letter", "json"], contents.flat());
  }

  putCustody(originals: [number, Buffer][]): Promise<void> {
    return this.sql.replace("Custody", 1, ["letter", "sealed"], originals.flat());
  }

  dropCustody(ids: number[]): Promise<void> {
    return this.sql.run("DELETE FROM Custody WHERE letter IN ?", [ids]);
  }

  putCauses(causes: Cause[]): Promise<void> {
    return this.sql.replace(
      "Cause",
      1,
      ["id", "json"],
      [...new Map(causes.map((cause) => [cause.id, JSON.stringify(cause)]))].flat(),
    );
  }

  async record(entry: AuditEntry, letters: number[]): Promise<void> {
    const id = ((await queryValue<number>(this.sql, "SELECT max(id) FROM Audit")) ?? 0) + 1;
    await this.sql.insert("Audit", ["id", "json"], [id, JSON.stringify({ id, ...entry, count: letters.length })]);
    await this.sql.insert(
      "AuditLink",
      ["letter", "audit"],
      [...new Set(letters)].flatMap((letter) => [letter, id]),
    );
  }

  putSource(source: SourceState): Promise<void> {
    return this.sql.replace("Source", 1, ["name", "json"], [source.name, JSON.stringify(source)]);
  }

  putReplay(replay: Replay): Promise<void> {
    return this.sql.replace("Replay", 1, ["id", "json"], [replay.id, JSON.stringify(replay)]);
  }

  putItems(items: ReplayItem[]): Promise<void> {
    return this.sql.insert(
      "ReplayItem",
      ["replay", "letter", "state", "verdict", "why"],
      items.flatMap(({ replay, letter, state, verdict, why }) => [replay, letter, state, verdict, why]),
    );
  }

  async moveItems(items: Omit<ReplayItem, "verdict">[]): Promise<void> {
    for (const alike of groupBy(items, ({ replay, state, why }) => `${replay} ${state} ${why}`).values()) {
      const { replay, state, why } = alike[0] as ReplayItem;
      await this.sql.run("UPDATE ReplayItem SET state = ?, why = ? WHERE replay = ? AND letter IN ?", [
        state,
        why,
        replay,
        alike.map(({ letter }) => letter),
      ]);
    }
  }
}
