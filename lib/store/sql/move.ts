import { messageOf, UserError } from "../../errors";
import type { Batch } from "../../spans/packed";
import { repacked } from "../../spans/repack";
import { unpackBlock } from "../blocks";
import { append } from "../lanes";
import type { Block } from "../store";
import { copyTable, hasRows, tableOf } from "./copy";
import { SqlLane } from "./lane";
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

/** Copies all but the ledger, which is then counted afresh. If it is cut short, running it again goes on. */
export async function moveStore(
  from: Databases,
  to: Databases,
  custodyKey: string | undefined,
  onProgress: (share: number) => void,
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
  for (const table of KEPT.deadLetters) await to.deadLetters.write((sql) => copyTable(from.deadLetters, sql, table));
  const target = { partitions: to.partitions.map(({ lane }) => ({ lane: new SqlLane(lane) })) };
  const source = new SqlLane(from.partitions[0]?.lane as Databases["home"]);
  const end = await source.end();
  for (let position = Number((await readSetting(to.home, "moved")) ?? 0); position < end; onProgress(position / end)) {
    for (const block of await source.after(position, WEIGHT_TOGETHER)) {
      await append(target, batchesOf(block), block.receivedAt);
      position = block.position;
    }
    await to.home.write((sql) => writeSetting(sql, "moved", String(position)));
  }
  await to.home.write((sql) => sql.run("DELETE FROM Setting WHERE name IN ?", [["moving", "moved"]]));
}
