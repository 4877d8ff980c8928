// The SQL of the audit trail. AuditLink says which dead letters an entry is about, and AuditKey finds the entries of a
// queue or of a person.
import { groupBy } from "../../collections";
import { queryDocuments, queryValue, type Sql, type SqlReading, type SqlValue } from "../sql/database";
import type { AuditEntry, DeadLetterChange, Replay, TrailEntry, TrailFilter } from "./store";

/** In a key, this stands for any queue or any person. */
const ANY = "";
const MOST_NAMES = 200;

export function readEntries(sql: SqlReading, filter: TrailFilter, limit: number): Promise<TrailEntry[]> {
  const { letter, queue = ANY, actor = ANY, before = Number.MAX_SAFE_INTEGER } = filter;
  if (letter === undefined && queue === ANY && actor === ANY)
    return queryDocuments(sql, "SELECT json FROM Audit WHERE id < ? ORDER BY id DESC LIMIT ?", [before, limit]);
  const [rows, values] =
    letter === undefined
      ? ["AuditKey WHERE queue = ? AND actor = ?", [queue, actor]]
      : ["AuditLink WHERE letter = ?", [letter]];
  const ids = `SELECT audit FROM ${rows} AND audit < ? ORDER BY audit DESC LIMIT ?`;
  return queryDocuments(sql, `SELECT json FROM Audit WHERE id IN (${ids}) ORDER BY id DESC`, [
    ...values,
    before,
    limit,
  ]);
}

export async function readEntriesOfLetters(sql: SqlReading, letters: number[]): Promise<Map<number, TrailEntry[]>> {
  if (letters.length === 0) return new Map();
  const links = await sql.plain<[number, number]>(["letter", "audit"], "FROM AuditLink WHERE letter IN ?", [letters]);
  const ids = [...new Set(links.map(([, id]) => id))];
  const entries = await queryDocuments<TrailEntry>(sql, "SELECT json FROM Audit WHERE id IN ?", [ids]);
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  links.sort((a, b) => b[1] - a[1]);
  return new Map(
    Array.from(
      groupBy(links, ([letter]) => letter),
      ([letter, own]) => [letter, own.map(([, id]) => byId.get(id) as TrailEntry)],
    ),
  );
}

/** Each query jumps to the next name in the key, so the time does not grow with the trail. */
export async function readNames(sql: SqlReading, of: "queue" | "actor"): Promise<string[]> {
  const query = `SELECT ${of} FROM AuditKey WHERE ${of === "actor" ? `queue = '${ANY}' AND` : ""} ${of} > ? ORDER BY ${of} LIMIT 1`;
  const names: string[] = [];
  while (names.length < MOST_NAMES) {
    const next = await queryValue<string>(sql, query, [names.at(-1) ?? ANY]);
    if (next === undefined) break;
    names.push(next);
  }
  return names;
}

function toKeys({ id, actor, startedBy, queues }: TrailEntry): SqlValue[][] {
  const actors = [...new Set([ANY, actor, startedBy ?? ANY])];
  return [...new Set([ANY, ...queues.map(({ queue }) => queue)])].flatMap((queue) =>
    actors.flatMap((name) => (queue === ANY && name === ANY ? [] : [[queue, name, id]])),
  );
}

async function putEntry(sql: Sql, entry: TrailEntry): Promise<void> {
  await sql.replace("Audit", 1, ["id", "json"], [entry.id, JSON.stringify(entry)]);
  await sql.insert("AuditKey", ["queue", "actor", "audit"], toKeys(entry).flat());
}

/** An entry without messages may still be about a queue, as a request for custody or the end of a replay is. */
async function findQueue(sql: Sql, { action, about }: AuditEntry): Promise<string | undefined> {
  if (action.endsWith(" custody")) return about.replace(/, replay \d+$/, "");
  const [, id] = (action.includes("replay") && /^replay (\d+)$/.exec(about)) || [];
  return id && (await queryDocuments<Replay>(sql, "SELECT json FROM Replay WHERE id = ?", [Number(id)]))[0]?.queue;
}

/** Stores an entry that has no keys yet, with its keys and with the counts of its dead letters. */
export async function indexEntry(
  sql: Sql,
  entry: Omit<TrailEntry, "count" | "queues">,
  letters: number[],
): Promise<void> {
  const query = "SELECT queue, count(*) FROM DeadLetter WHERE id IN ? GROUP BY queue ORDER BY queue";
  const counts = letters.length > 0 ? await sql.all<[string, number]>(query, [letters]) : [];
  const about = letters.length > 0 ? undefined : await findQueue(sql, entry);
  const queues = about ? [{ queue: about, count: 0 }] : counts.map(([queue, count]) => ({ queue, count }));
  await putEntry(sql, { ...entry, count: letters.length, queues });
}

export const linkEntry = (sql: Sql, id: number, letters: number[]): Promise<void> =>
  sql.insert(
    "AuditLink",
    ["letter", "audit"],
    letters.flatMap((letter) => [letter, id]),
  );

/** A guessed queue name is corrected when the message is read again. Its entries then belong to the new queue. */
export async function followRenamedQueues(sql: Sql, changes: DeadLetterChange[]): Promise<void> {
  const renamed = changes.flatMap(({ before, after }) =>
    before && before.queue !== after.queue ? { id: after.id, from: before.queue, to: after.queue } : [],
  );
  const entries = await readEntriesOfLetters(
    sql,
    renamed.map(({ id }) => id),
  );
  const moves = renamed.flatMap((letter) => (entries.get(letter.id) ?? []).map((entry) => ({ ...letter, entry })));
  for (const [entry, own] of groupBy(moves, (move) => move.entry)) {
    const counts = new Map(entry.queues.map(({ queue, count }) => [queue, count]));
    for (const { from, to } of own) counts.set(from, (counts.get(from) ?? 0) - 1).set(to, (counts.get(to) ?? 0) + 1);
    for (const key of toKeys(entry)) await sql.run("DELETE FROM AuditKey WHERE (queue, actor, audit) = (?, ?, ?)", key);
    const queues = [...counts].flatMap(([queue, count]) => (count > 0 ? { queue, count } : []));
    await putEntry(sql, { ...entry, queues });
  }
}
