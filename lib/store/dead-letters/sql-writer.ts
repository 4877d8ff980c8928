import { groupBy } from "../../collections";
import { queryValue, type Sql, type SqlValue } from "../sql/database";
import { countChanges } from "./counts";
import { hashMessageId, IS_UNDATED, NULL_WHEN_REMOVED, OPEN, type Rest, SqlDeadLetterReader } from "./sql-reader";
import { followRenamedQueues, indexEntry, linkEntry } from "./sql-trail";
import {
  type AuditEntry,
  type Cause,
  type DeadLetter,
  type DeadLetterChange,
  type DeadLetterWriter,
  GOODPUT,
  isOpen,
  type Replay,
  type ReplayItem,
  type SourceState,
} from "./store";

const COLUMNS =
  "id, fingerprint, open, deadAt, queue, cause, verdict, status, place, owner, messageId, messageHash, operation, sent, rest, closedAt".split(
    ", ",
  );
const COUNT_KEY = ["facet", "at", "queue", "status", "cause"];

const withoutNulls = (name: string, value: unknown): unknown =>
  value === null && name in NULL_WHEN_REMOVED ? undefined : value;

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
    diedAfter: letter.diedAfter,
    returnedAs: letter.returnedAs,
    closedAt,
    removedAt: letter.removedAt,
    operation,
  };
  return [
    id,
    fingerprint,
    letter.removedAt ? OPEN.removed : Number(isOpen(status)),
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
    JSON.stringify(rest, letter.removedAt ? withoutNulls : undefined),
    letter.removedAt || isOpen(status) ? null : closedAt,
  ];
}

/**
 * A removed dead letter keeps none of its message's text, even when the message is read again. But if the message is
 * taken into custody, the dead letter is listed again, because its original must be reachable.
 */
function settleRemoved({ before, after }: DeadLetterChange, causes: Map<number, Cause>): DeadLetterChange {
  const patch =
    after.place === "taking"
      ? { removedAt: undefined, gist: after.gist ?? causes.get(after.cause)?.text ?? null }
      : { reason: null, brokerReason: null, gist: null, clues: { deadline: after.clues.deadline } };
  return { before, after: { ...after, ...patch } };
}

export class SqlDeadLetterWriter extends SqlDeadLetterReader<Sql> implements DeadLetterWriter {
  async put(given: DeadLetterChange[]): Promise<void> {
    if (given.length === 0) return;
    const causes = await this.causes([
      ...new Set(given.flatMap(({ before, after }) => [after.cause, (before ?? after).cause])),
    ]);
    const changes = given.map((change) => (change.after.removedAt ? settleRemoved(change, causes) : change));
    const revised = changes.flatMap(({ before }) => before?.id ?? []);
    if (revised.length > 0) await this.sql.run("DELETE FROM DeadLetter WHERE id IN ?", [revised]);
    const values: SqlValue[] = [];
    for (const { after } of changes) values.push(...toRow(after));
    await this.sql.insert("DeadLetter", COLUMNS, values);
    await this.#moveCounts(countChanges(changes, causes));
    await followRenamedQueues(this.sql, changes);
    await this.#recordAppliedFixes(changes, causes);
  }

  /** The entry of a mark names the dead letters that were open then. These came under the mark later. */
  async #recordAppliedFixes(changes: DeadLetterChange[], causes: Map<number, Cause>): Promise<void> {
    const covered = changes.filter(
      ({ before, after }) =>
        after.deadAt <= (causes.get(after.cause)?.fixed?.at ?? -Infinity) &&
        isOpen(after.status) &&
        !(before?.cause === after.cause && isOpen(before.status)),
    );
    for (const [id, own] of groupBy(covered, ({ after }) => after.cause)) {
      const { text, fixed } = causes.get(id) as Cause;
      const { actor, at, note } = fixed as NonNullable<Cause["fixed"]>;
      const why = `${actor} marked the cause fixed at ${new Date(at).toISOString()}${note ? `: ${note}` : "."}`;
      await this.record(
        { at: Date.now(), actor: GOODPUT, action: "apply fix", about: text, note: why },
        own.map(({ after }) => after.id),
      );
    }
  }

  async #moveCounts(movements: ReturnType<typeof countChanges>): Promise<void> {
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

  async remove(letters: DeadLetter[], now: number): Promise<void> {
    const ids = letters.map(({ id }) => id);
    await this.put(letters.map((before) => ({ before, after: { ...before, removedAt: now } })));
    await this.sql.run("DELETE FROM Content WHERE letter IN ?", [ids]);
    await this.dropCustody(ids);
  }

  async putContents(contents: [number, string][]): Promise<void> {
    // Adding 0 stops the planner from reading every removed dead letter through the index of the list.
    const query = `SELECT id FROM DeadLetter WHERE id IN ? AND open + 0 = ${OPEN.removed}`;
    const removed = new Set((await this.sql.all<[number]>(query, [contents.map(([id]) => id)])).flat());
    await this.sql.replace("Content", 1, ["letter", "json"], contents.filter(([id]) => !removed.has(id)).flat());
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

  async putFix(cause: Cause): Promise<void> {
    const { id, fixed } = cause;
    await this.putCauses([cause]);
    await this.sql.run("DELETE FROM DeadLetterCount WHERE facet = 'afterFix' AND cause = ?", [id]);
    if (!fixed) return;
    const later = `SELECT 'afterFix', CASE WHEN ${IS_UNDATED} THEN 1 ELSE 0 END, queue, status, cause, count(*) FROM DeadLetter INDEXED BY DeadLetter_list_idx WHERE open IN (0, 1) AND deadAt > ? AND cause = ? GROUP BY 2, 3, 4, 5`;
    await this.sql.run(`INSERT INTO DeadLetterCount (${COUNT_KEY}, count) ${later}`, [fixed.at, id]);
  }

  async record(entry: AuditEntry, letters: number[]): Promise<void> {
    const id = ((await queryValue<number>(this.sql, "SELECT max(id) FROM Audit")) ?? 0) + 1;
    const distinct = [...new Set(letters)];
    await linkEntry(this.sql, id, distinct);
    await indexEntry(this.sql, { id, ...entry }, distinct);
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
