import { brotliDecompressSync } from "node:zlib";
import { Vocabulary } from "../../ledger/facts/vocabulary";
import { Intake } from "../../spans/intake";
import { Masker } from "../../spans/mask";
import { packBlock } from "../journal/blocks";
import type { Connection } from "./connection";

/**
 * Format 1 held each block as an OTLP request. This function packs those blocks in the current way. A block that cannot
 * be read is left unchanged, and is reported later.
 */
export function repackBlocks(connection: Connection): void {
  const readSetting = (name: string): string | undefined =>
    connection.value<string>("SELECT value FROM Setting WHERE name = ?", [name]);
  const { idKeys } = new Vocabulary(JSON.parse(readSetting("rules") ?? "{}").mapping);
  const intake = new Intake(new Masker(Buffer.from(readSetting("maskKey") ?? "", "hex"), idKeys));
  for (const position of connection.json<number>("SELECT json_group_array(position) FROM Block")) {
    const stored = connection.value<Buffer>("SELECT data FROM Block WHERE position = ?", [position]) as Buffer;
    let block: ReturnType<typeof packBlock>;
    try {
      block = packBlock(intake.take(brotliDecompressSync(stored)), 0);
    } catch {
      continue;
    }
    connection.run("UPDATE Block SET dense = ?, data = ? WHERE position = ?", [block.dense, block.data, position]);
  }
}
