// The data step of migration 10. It is not SQL, because PostgreSQL's JSON functions refuse some text that JavaScript
// writes. It must run exactly once, in one transaction.
import { queryDocuments, type Sql } from "../sql/database";
import { IS_UNDATED } from "./sql-reader";
import { indexEntry, linkEntry } from "./sql-trail";
import { SqlDeadLetterWriter } from "./sql-writer";
import type { Cause, TrailEntry } from "./store";

export const FIRST_FORMAT_WITH_TRAIL_KEYS = 10;

const PAGE = 1000;

/** Fills the column `closedAt`, and stops counting a first sighting as a death. */
async function rewriteLetters(sql: Sql, writer: SqlDeadLetterWriter): Promise<void> {
  const query = `SELECT id FROM DeadLetter WHERE id > ? AND (open = 0 OR ${IS_UNDATED}) ORDER BY id LIMIT ${PAGE}`;
  for (let ids = [0]; ; ) {
    ids = (await sql.all<[number]>(query, [ids.at(-1) as number])).flat();
    if (ids.length === 0) return;
    await writer.put((await writer.letters(ids)).map((after) => ({ before: { ...after, timeOf: "death" }, after })));
  }
}

/**
 * Earlier formats linked no messages to the mark on a cause, or to the start and the end of a replay. They also
 * recorded a send under the person who planned the replay. What the store still shows of these is added here.
 */
async function completeTrail(sql: Sql, writer: SqlDeadLetterWriter, causes: Cause[]): Promise<void> {
  const causeIds = new Map(causes.map(({ text, id }) => [text, id]));
  const [plans, starters] = [new Map<string, number>(), new Map<string, string>()];
  const readIds = async (query: string, ...values: number[]): Promise<number[]> =>
    (await sql.all<[number]>(query, values)).flat();
  const readLinked = (id: number): Promise<number[]> => readIds("SELECT letter FROM AuditLink WHERE audit = ?", id);
  const inferLetters = ({ action, about, at }: TrailEntry): Promise<number[]> =>
    action.startsWith("mark ")
      ? readIds(
          "SELECT id FROM DeadLetter WHERE open IN (0, 1) AND deadAt <= ? AND cause = ? AND (open = 1 OR closedAt >= ?)",
          at,
          causeIds.get(about) ?? -1,
          at,
        )
      : readLinked((action.endsWith(" replay") && plans.get(about)) || 0);

  const query = `SELECT json FROM Audit WHERE id > ? ORDER BY id LIMIT ${PAGE}`;
  for (
    let page = await queryDocuments<TrailEntry>(sql, query, [0]);
    page.length > 0;
    page = await queryDocuments<TrailEntry>(sql, query, [page.at(-1)?.id as number])
  )
    for (const entry of page) {
      const { id, action, about, actor, count } = entry;
      const letters = await (count > 0 ? readLinked(id) : inferLetters(entry));
      if (count === 0 && letters.length > 0) {
        await linkEntry(sql, id, letters);
        entry.inferred = true;
      }
      if (action.startsWith("plan replay")) plans.set(about, id);
      if (action === "start replay" || action === "resume replay") starters.set(about, actor);
      if (action.startsWith("replay") && starters.get(about) !== actor) entry.startedBy = starters.get(about);
      await indexEntry(sql, entry, letters);
    }
  for (const replay of await writer.replays({}, Number.MAX_SAFE_INTEGER))
    await writer.putReplay({ ...replay, startedBy: starters.get(`replay ${replay.id}`) });
}

export async function upgradeDeadLetters(sql: Sql): Promise<void> {
  const writer = new SqlDeadLetterWriter(sql);
  const causes = await queryDocuments<Cause>(sql, "SELECT json FROM Cause");
  await rewriteLetters(sql, writer);
  for (const cause of causes) if (cause.fixed) await writer.putFix(cause);
  await completeTrail(sql, writer, causes);
}
