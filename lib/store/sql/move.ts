import { sum } from "../../collections";
import { messageOf, UserError } from "../../errors";
import type { Batch } from "../../spans/packed";
import { repacked } from "../../spans/repack";
import { unpackBlock } from "../blocks";
import { append } from "../lanes";
import { SEALING, sealingOf } from "../sealing";
import type { Block } from "../store";
import { carryOver } from "./carry-over";
import { copyTable, hasRows, tableOf } from "./copy";
import { SqlLane } from "./lane";
import { SqlRecords } from "./records";
import { readSetting, writeSetting } from "./settings";
import type { Databases } from "./store";

const WEIGHT_TOGETHER = 20_000;

/** Every table that cannot be worked out again, but for the blocks. */
export const KEPT = {
  home: [
    tableOf("Term", "id", "kind text"),
    tableOf("Resolution", "id", "identity environment scope operationId outcome at actor note"),
    tableOf("Refusal", "second kind service", "count"),
    tableOf("Record", "kind id", "at json"),
  ],
  deadLetters: [
    tableOf(
      "DeadLetter",
      "id",
      "fingerprint open deadAt queue cause verdict status place owner messageId messageHash operation sent rest",
    ),
    tableOf("Content", "letter", "json"),
    tableOf("Custody", "letter", "sealed"),
    tableOf("Cause", "id", "json"),
    tableOf("DeadLetterCount", "facet at queue status cause", "count"),
    tableOf("Audit", "id", "json"),
    tableOf("AuditLink", "letter audit"),
    tableOf("Source", "name", "json"),
    tableOf("Replay", "id", "json"),
    tableOf("ReplayItem", "replay letter", "state verdict why"),
  ],
};

function batchesOf(block: Block): Batch[] {
  try {
    return repacked(unpackBlock(block), () => 0).get(0) ?? [];
  } catch (error) {
    console.error(`goodput: block ${block.position} of the journal is damaged, and is left behind:`, messageOf(error));
    return [];
  }
}

async function moveSealed(from: Databases, to: Databases): Promise<void> {
  const records = new SqlRecords(to.records);
  const sealing = await sealingOf({ records });
  const ledgers = from.partitions.map(({ ledger }) => ledger);
  for (const [index, { ledger }] of to.partitions.entries()) {
    await ledger.write(async (sql) => {
      if (await readSetting(sql, "moved")) return;
      const target = { ledger: sql, index, partitions: to.partitions.length };
      for (const source of ledgers.keys()) await carryOver({ ledgers, index: source }, target, sealing, index === 0);
      await writeSetting(sql, "moved", "true");
    }, true);
  }
  // Blocks have new positions, the disk is another, and the marks on terms were not copied.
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

/** In the order of their arrival, which retention goes by. */
async function moveBlocks(from: Databases, to: Databases, onProgress?: (share: number) => void): Promise<void> {
  const target = { partitions: to.partitions.map(({ lane }) => ({ lane: new SqlLane(lane) })) };
  const moved: number[] = JSON.parse((await readSetting(to.home, "moved")) ?? "[]");
  const sources = await Promise.all(
    from.partitions.map(async (partition, index) => {
      const lane = new SqlLane(partition.lane);
      return { lane, end: await lane.end(), position: moved[index] ?? 0, at: 0 };
    }),
  );
  for (;;) {
    const [source] = sources.filter(({ position, end }) => position < end).sort((a, b) => a.at - b.at);
    if (!source) return;
    for (const block of await source.lane.after(source.position, WEIGHT_TOGETHER)) {
      const batches = batchesOf(block);
      if (batches.length > 0) await append(target, batches, block.receivedAt);
      Object.assign(source, { position: block.position, at: Math.abs(block.receivedAt) });
    }
    await to.home.write((sql) => writeSetting(sql, "moved", JSON.stringify(sources.map(({ position }) => position))));
    onProgress?.(sum(sources.map(({ position }) => position)) / sum(sources.map(({ end }) => end)));
  }
}

/**
 * Copies all but what can be counted again. If it is cut short, running it again goes on.
 * Retention must have finished its order, and stand still.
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
      ...to.partitions.map(({ lane }) => [lane, "Block"] as const),
    ] as const;
    for (const [database, table] of used)
      if (await hasRows(database, table))
        throw new UserError("the database already holds data. Move into an empty one.");
  }
  await to.home.write(async (sql) => {
    for (const [name, value] of Object.entries({ moving: maskKey, maskKey, custodyKey }))
      if (value) await writeSetting(sql, name, value);
    for (const table of KEPT.home) await copyTable(from.home, sql, table);
  });
  await from.deadLetters.read(async (source) => {
    for (const table of KEPT.deadLetters) await to.deadLetters.write((sql) => copyTable(source, sql, table));
  });
  await moveSealed(from, to);
  await moveBlocks(from, to, onProgress);
  await to.home.write((sql) => sql.run("DELETE FROM Setting WHERE name IN ?", [["moving", "moved"]]));
}
