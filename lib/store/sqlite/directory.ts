import { createHash, randomBytes } from "node:crypto";
import { chmodSync, closeSync, mkdirSync, openSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../../errors";
import { DEFAULT_RULES, fingerprintOf, type Rules } from "../../ledger/rules";
import type { Progress, Store } from "../store";
import { Terms } from "../terms";
import { Connection } from "./connection";
import { SqliteJournal } from "./journal";
import { migrate, migrations } from "./migrate";
import { SqlitePartition } from "./partition";
import { readSetting, writeSetting } from "./settings";
import { SqliteTermTable } from "./term-table";

/** Where a store is, in a form that can be sent to another thread. */
export interface Location {
  directory: string;
  journal: string;
  ledgers: string[];
}

export class DirectoryInUseError extends UserError {}

const LEDGER_FILE = /^ledger-[0-9a-f]{16}-\d+\.db/;
const OWN_FILE = /^(?:lock$|server\.json$|journal\.db|ledger-)/;

/** SQLite gives its side files the mode of the main one. An open file is never touched: closing it would drop its locks. */
function createPrivate(file: string): string {
  try {
    closeSync(openSync(file, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  return file;
}

/** The operating system lets go of the lock when its process ends, however that happens. */
function lock(directory: string): Connection {
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    // A directory that others use too, such as /tmp, keeps its mode. The files in it are private either way.
    if (readdirSync(directory).every((name) => OWN_FILE.test(name))) chmodSync(directory, 0o700);
    const connection = new Connection(createPrivate(join(directory, "lock")), [], 0);
    connection.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return connection;
  } catch (error) {
    if ((error as { code?: string }).code !== "SQLITE_BUSY") {
      throw new UserError(`cannot use ${directory} for data (${messageOf(error)}). Choose another with --data.`);
    }
    throw new DirectoryInUseError(
      `another Goodput is using ${directory}. Stop it, or choose another directory with --data.`,
    );
  }
}

function prepare<T>(file: string, work: (connection: Connection) => T): T {
  const connection = new Connection(createPrivate(file));
  try {
    migrate(connection, file);
    return work(connection);
  } finally {
    connection.close();
  }
}

export interface Claim {
  location: Location;
  rules: Rules;
  release(): void;
}

function prepareJournal(
  connection: Connection,
  wanted: Rules | undefined,
): { maskKey: string; rules: Rules; end: number } {
  const settle = (name: string, value: string): string => {
    if (readSetting(connection, name) !== value) writeSetting(connection, name, value);
    return value;
  };
  const rules = wanted ? JSON.stringify(wanted) : (readSetting(connection, "rules") ?? JSON.stringify(DEFAULT_RULES));
  return {
    maskKey: settle("maskKey", readSetting(connection, "maskKey") ?? randomBytes(32).toString("hex")),
    rules: JSON.parse(settle("rules", rules)) as Rules,
    end: connection.value<number>("SELECT max(position) FROM Block") ?? 0,
  };
}

/**
 * Takes a data directory for this process, and brings it up to date. Without `wanted`, its rules stay as they were.
 * A ledger's file is named after the rules, so when they change a new one is filled from the journal.
 */
export function claimDirectory(directory: string, wanted?: Rules, partitions = 1): Claim {
  const held = lock(directory);
  const release = (): void => {
    held.rollBack();
    held.close();
  };
  try {
    const journal = join(directory, "journal.db");
    const { maskKey, rules, end } = prepare(journal, (connection) => prepareJournal(connection, wanted));
    const edition = createHash("sha256")
      .update(JSON.stringify([fingerprintOf(rules), partitions, maskKey, migrations().length]))
      .digest("hex");
    const prefix = `ledger-${edition.slice(0, 16)}-`;
    for (const name of readdirSync(directory))
      if (LEDGER_FILE.test(name) && !name.startsWith(prefix)) rmSync(join(directory, name));

    const ledgers = Array.from({ length: partitions }, (_, index) => join(directory, `${prefix}${index}.db`));
    const fresh: Progress = {
      revision: 0,
      position: end,
      backfill: end,
      resolution: 0,
      heard: ledgers.map(() => 0),
      row: 0,
      epoch: 0,
      spans: 0,
      setAside: 0,
    };
    for (const ledger of ledgers) {
      prepare(
        ledger,
        (connection) =>
          readSetting(connection, "progress") ?? writeSetting(connection, "progress", JSON.stringify(fresh)),
      );
    }
    return { location: { directory, journal, ledgers }, rules, release };
  } catch (error) {
    release();
    throw error;
  }
}

/** Opens a claimed directory for one thread. */
export function openStore(location: Location): Store {
  const connection = new Connection(location.journal, [
    "synchronous = FULL",
    "fullfsync = ON",
    "journal_size_limit = 67108864",
  ]);
  const journal = new SqliteJournal(connection, location.journal);
  const partitions = location.ledgers.map((file) => new SqlitePartition(file));
  return {
    journal,
    terms: new Terms(new SqliteTermTable(connection)),
    partitions,
    async close() {
      for (const partition of partitions) partition.close();
      await journal.close();
    },
  };
}
