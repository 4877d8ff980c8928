import { createHash } from "node:crypto";
import { DEFAULT_RULES, fingerprintRules, type Rules } from "../../ledger/rules/counting-rules";
import type { Progress } from "../partition";
import { SEALING } from "../sealing/state";
import { carryOver } from "./carry-over";
import type { Sql, SqlReading } from "./database";
import { readJournalEnd } from "./journal-partition";
import { readLatestFormat } from "./migrations";
import { readRecord } from "./records";
import { createRandomKey, readOrInitSetting, readSetting, writeSetting } from "./settings";

/**
 * Says which ledger is in use. A ledger's name is a hash of its rules and its format. When either changes, a new ledger
 * is filled from the journal.
 */
export interface Edition {
  rules: Rules;
  ledger: string;
}

async function readStoredEdition(home: SqlReading): Promise<Edition> {
  const rules = { ...DEFAULT_RULES, ...JSON.parse((await readSetting(home, "rules")) ?? "{}") };
  const identity = JSON.stringify([fingerprintRules(rules), await readSetting(home, "generation"), readLatestFormat()]);
  return { rules, ledger: createHash("sha256").update(identity).digest("hex").slice(0, 16) };
}

/** Returns the ledger that is in use, and says whether this release would choose the same ledger. */
export async function readEditionInUse(home: SqlReading): Promise<Edition & { isCurrent: boolean }> {
  const [{ rules, ledger }, inUse] = [await readStoredEdition(home), await readSetting(home, "ledger")];
  return { rules, ledger: inUse ?? "", isCurrent: ledger === inUse };
}

/**
 * Without `wanted`, the rules stay as they were. With `afresh`, a new ledger is chosen even if the rules are the same.
 */
export async function chooseEdition(home: Sql, wanted: Rules | undefined, afresh: boolean): Promise<Edition> {
  await readOrInitSetting(home, "maskKey", createRandomKey());
  await (afresh ? writeSetting : readOrInitSetting)(home, "generation", createRandomKey());
  if (wanted && JSON.stringify(wanted) !== (await readSetting(home, "rules")))
    await writeSetting(home, "rules", JSON.stringify(wanted));
  return readStoredEdition(home);
}

/**
 * A new ledger counts new blocks as they arrive, and works backwards through the blocks that its journal partition
 * already has.
 */
export async function beginLedger(ledger: Sql, journal: SqlReading, partitions: number): Promise<void> {
  const [end, zeros] = [await readJournalEnd(journal), Array<number>(partitions).fill(0)];
  const progress: Progress = {
    revision: 0,
    position: end,
    backfill: end,
    resolution: 0,
    heard: zeros,
    sent: zeros,
    row: 0,
    firstEpoch: 0,
    epoch: 0,
    spans: 0,
    setAside: 0,
    order: { id: 0, cursor: 0, done: true },
    restoresKept: false,
    swept: 0,
  };
  await writeSetting(ledger, "progress", JSON.stringify(progress));
}

/**
 * Copies what was sealed in the previous ledger into one partition of a new ledger. `previous` returns every partition
 * of the previous ledger.
 */
export async function inheritSealed(
  home: SqlReading,
  previous: () => SqlReading[],
  ledger: Sql,
  index: number,
): Promise<void> {
  const { sealed = [], order = null, closing } = JSON.parse((await readRecord(home, SEALING.name, "state")) ?? "{}");
  if (!order) return;
  const ledgers = previous();
  await carryOver({ ledgers, index }, { ledger, index, partitions: ledgers.length }, { sealed, order, closing }, true);
}
