import { createHash } from "node:crypto";
import { DEFAULT_RULES, fingerprintRules, type Rules } from "../../ledger/rules/counting-rules";
import type { Progress } from "../partition";
import { SEALING } from "../sealing/state";
import { carryOver } from "./carry-over";
import type { Sql, SqlReading } from "./database";
import { readJournalEnd } from "./journal-partition";
import { readLatestFormat } from "./migrations";
import { recordIn } from "./records";
import { randomKey, readSetting, settled, writeSetting } from "./settings";

/** Which ledger is in use. It is named after its rules, so when they change a new one is filled from the journal. */
export interface Edition {
  rules: Rules;
  ledger: string;
}

async function storedEdition(home: SqlReading): Promise<Edition> {
  const rules = { ...DEFAULT_RULES, ...JSON.parse((await readSetting(home, "rules")) ?? "{}") };
  const named = JSON.stringify([fingerprintRules(rules), await readSetting(home, "generation"), readLatestFormat()]);
  return { rules, ledger: createHash("sha256").update(named).digest("hex").slice(0, 16) };
}

/** The ledger that is in use, and whether it is the one that this release would count in. */
export async function editionInUse(home: SqlReading): Promise<Edition & { isCurrent: boolean }> {
  const [{ rules, ledger }, inUse] = [await storedEdition(home), await readSetting(home, "ledger")];
  return { rules, ledger: inUse ?? "", isCurrent: ledger === inUse };
}

/** Without `wanted`, the rules stay as they were. With `afresh`, the ledger is a new one even so. */
export async function chooseEdition(home: Sql, wanted: Rules | undefined, afresh: boolean): Promise<Edition> {
  await settled(home, "maskKey", randomKey());
  await (afresh ? writeSetting : settled)(home, "generation", randomKey());
  if (wanted && JSON.stringify(wanted) !== (await readSetting(home, "rules")))
    await writeSetting(home, "rules", JSON.stringify(wanted));
  return storedEdition(home);
}

/** A new ledger takes new blocks from here on, and works backwards through those that its lane already has. */
export async function beginLedger(ledger: Sql, journal: SqlReading, partitions: number): Promise<void> {
  const [end, none] = [await readJournalEnd(journal), Array<number>(partitions).fill(0)];
  const progress: Progress = {
    revision: 0,
    position: end,
    backfill: end,
    resolution: 0,
    heard: none,
    sent: none,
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

/** Gives a partition of a new ledger what was sealed in the ledger before it, of which `previous` gives every partition. */
export async function inherit(
  home: SqlReading,
  previous: () => SqlReading[],
  ledger: Sql,
  index: number,
): Promise<void> {
  const { sealed = [], order = null, closing } = JSON.parse((await recordIn(home, SEALING.name, "state")) ?? "{}");
  if (!order) return;
  const ledgers = previous();
  await carryOver({ ledgers, index }, { ledger, index, partitions: ledgers.length }, { sealed, order, closing }, true);
}
