// Copies a store into another database. `goodput move` uses this, and so does a backup of PostgreSQL.
import { sum } from "../../collections";
import { toErrorMessage, UserError } from "../../errors";
import type { Batch } from "../../spans/packed";
import { repack } from "../../spans/repack";
import { FIRST_FORMAT_WITH_TRAIL_KEYS, upgradeDeadLetters } from "../dead-letters/upgrade";
import { forgetForwardPositions } from "../forwarding";
import { unpackBlock } from "../journal/blocks";
import type { Block } from "../journal/journal";
import { appendToJournal } from "../journal/partitions";
import { readSealing, SEALING } from "../sealing/state";
import { carryOver } from "./carry-over";
import { copyTable, describeTable, hasRows } from "./copy";
import type { Sql, SqlReading } from "./database";
import { SqlJournalPartition } from "./journal-partition";
import { copyLegacyRecords, dropLegacyRecords, FIRST_FORMAT_WITH_TYPED_TABLES } from "./legacy-records";
import { SqlRecords } from "./records";
import { readSetting, writeSetting } from "./settings";
import type { Databases } from "./store";

const WORK_UNITS_PER_BATCH = 20_000;

/** Every table that cannot be rebuilt from the journal. The journal's blocks are moved separately. */
export const MOVED_TABLES = {
  home: [
    describeTable("Term", "id", "kind text"),
    describeTable("Resolution", "id", "identity environment scope operationId outcome at actor note"),
    describeTable("Refusal", "second kind service", "count"),
    describeTable("Record", "kind id", "at json"),
  ],
  typed: [
    describeTable("users", "name", "role salt password_hash updated_at"),
    describeTable("tokens", "secret_hash", "name role created_at"),
    describeTable("pins", "id", "starts_at ends_at created_at actor note"),
    describeTable("silences", "id", "rule starts_at ends_at actor note ended_by"),
  ],
  deadLetters: [
    describeTable(
      "DeadLetter",
      "id",
      "fingerprint open deadAt queue cause verdict status place owner messageId messageHash operation sent rest closedAt",
    ),
    describeTable("Content", "letter", "json"),
    describeTable("Custody", "letter", "sealed"),
    describeTable("Cause", "id", "json"),
    describeTable("DeadLetterCount", "facet at queue status cause", "count"),
    describeTable("Audit", "id", "json"),
    describeTable("AuditLink", "letter audit"),
    describeTable("AuditKey", "queue actor audit"),
    describeTable("Source", "name", "json"),
    describeTable("Replay", "id", "json"),
    describeTable("ReplayItem", "replay letter", "state verdict why"),
  ],
};

function unpackBatches(block: Block): Batch[] {
  try {
    return repack(unpackBlock(block), () => 0).get(0) ?? [];
  } catch (error) {
    console.error(
      `goodput: block ${block.position} of the journal is damaged, and is left behind:`,
      toErrorMessage(error),
    );
    return [];
  }
}

/** A backup reads PostgreSQL in whatever format it has. SQLite has no such setting, and is always migrated first. */
const readFormat = async (home: SqlReading): Promise<number> => Number((await readSetting(home, "format")) ?? Infinity);

/** Call this after the records have been copied. */
async function moveTypedTables(from: SqlReading, to: Sql): Promise<void> {
  if ((await readFormat(from)) < FIRST_FORMAT_WITH_TYPED_TABLES) await copyLegacyRecords(to);
  else for (const table of MOVED_TABLES.typed) await copyTable(from, to, table);
  await dropLegacyRecords(to);
}

async function moveDeadLetters(from: Databases, to: Databases): Promise<void> {
  const isEarlier = (await readFormat(from.home)) < FIRST_FORMAT_WITH_TRAIL_KEYS;
  const tables = isEarlier
    ? MOVED_TABLES.deadLetters
        .filter(({ name }) => name !== "AuditKey")
        .map((table) => ({ ...table, columns: table.columns.filter((column) => column !== "closedAt") }))
    : MOVED_TABLES.deadLetters;
  await from.deadLetters.read(async (source) => {
    for (const table of tables) await to.deadLetters.write((sql) => copyTable(source, sql, table));
  });
  if (isEarlier) await to.deadLetters.write(upgradeDeadLetters);
}

async function moveSealed(from: Databases, to: Databases): Promise<void> {
  const records = new SqlRecords(to.records);
  const sealing = await readSealing({ records });
  const ledgers = from.partitions.map(({ ledger }) => ledger);
  for (const [index, { ledger }] of to.partitions.entries()) {
    await ledger.write(async (sql) => {
      if (await readSetting(sql, "moved")) return;
      const target = { ledger: sql, index, partitions: to.partitions.length };
      for (const source of ledgers.keys()) await carryOver({ ledgers, index: source }, target, sealing, index === 0);
      await writeSetting(sql, "moved", "true");
    }, true);
  }
  // Part of retention's state is reset: blocks have new positions, the disk is a different disk, and the marks on
  // interned strings were not copied.
  await records.commit([
    SEALING.put({
      ...sealing,
      swept: [],
      defaultSize: null,
      termsDue: sealing.termsDue === "marking" ? "due" : sealing.termsDue,
      closing: sealing.closing && { ...sealing.closing, upTo: to.partitions.map(() => 0) },
    }),
  ]);
}

/** Blocks are moved in the order of their arrival, because retention removes them in that order. */
async function moveBlocks(from: Databases, to: Databases, onProgress?: (share: number) => void): Promise<void> {
  const target = { partitions: to.partitions.map(({ journal }) => ({ journal: new SqlJournalPartition(journal) })) };
  const moved: number[] = JSON.parse((await readSetting(to.home, "moved")) ?? "[]");
  const sources = await Promise.all(
    from.partitions.map(async (partition, index) => {
      const journal = new SqlJournalPartition(partition.journal);
      return { journal, end: await journal.end(), position: moved[index] ?? 0, at: 0 };
    }),
  );
  for (;;) {
    const [source] = sources.filter(({ position, end }) => position < end).sort((a, b) => a.at - b.at);
    if (!source) return;
    for (const block of await source.journal.after(source.position, WORK_UNITS_PER_BATCH)) {
      const batches = unpackBatches(block);
      if (batches.length > 0) await appendToJournal(target, batches, block.receivedAt);
      Object.assign(source, { position: block.position, at: Math.abs(block.receivedAt) });
    }
    await to.home.write((sql) => writeSetting(sql, "moved", JSON.stringify(sources.map(({ position }) => position))));
    onProgress?.(sum(sources.map(({ position }) => position)) / sum(sources.map(({ end }) => end)));
  }
}

/**
 * Copies everything that cannot be counted again. After an interruption, running the move again continues it. Retention
 * must have finished its current order, and must stay paused.
 */
export async function moveStore(
  from: Databases,
  to: Databases,
  custodyKey: string | undefined,
  onProgress?: (share: number) => void,
): Promise<void> {
  const maskKey = (await readSetting(from.home, "maskKey")) as string;
  if ((await readSetting(to.home, "moving")) !== maskKey) {
    const used = [
      [to.home, "Resolution"],
      [to.deadLetters, "DeadLetter"],
      ...to.partitions.map(({ journal }) => [journal, "Block"] as const),
    ] as const;
    for (const [database, table] of used)
      if (await hasRows(database, table))
        throw new UserError("the database already holds data. Move into an empty one.");
  }
  await to.home.write(async (sql) => {
    for (const [name, value] of Object.entries({ moving: maskKey, maskKey, custodyKey }))
      if (value) await writeSetting(sql, name, value);
    for (const table of MOVED_TABLES.home) await copyTable(from.home, sql, table);
    await moveTypedTables(from.home, sql);
  });
  await moveDeadLetters(from, to);
  await moveSealed(from, to);
  await forgetForwardPositions(new SqlRecords(to.records));
  await moveBlocks(from, to, onProgress);
  await to.home.write((sql) => sql.run("DELETE FROM Setting WHERE name IN ?", [["moving", "moved"]]));
}
