import { createHash, randomBytes } from "node:crypto";
import { chmodSync, closeSync, mkdirSync, openSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf, UserError } from "../../errors";
import { FactReader } from "../../ledger/fact-reader";
import { DEFAULT_RULES, fingerprintOf, type Rules } from "../../ledger/rules";
import { type Mapping, Vocabulary } from "../../ledger/vocabulary";
import { Faults } from "../faults";
import type { Progress, Store } from "../store";
import { Terms } from "../terms";
import { Connection } from "./connection";
import { SqliteDeadLetterStore } from "./dead-letter-store";
import { SqliteJournal } from "./journal";
import { migrate, migrations } from "./migrate";
import { SqlitePartition } from "./partition";
import { SqliteRecords } from "./records";
import { readSetting, writeSetting } from "./settings";
import { SqliteTermTable } from "./term-table";

/** Where a store is, in a form that can be sent to another thread. */
export interface Location {
  journal: string;
  ledgers: string[];
  deadLetters: string;
  custodyKey: string;
  mapping: Mapping;
}

export class DirectoryInUseError extends UserError {}

const LEDGER_FILE = /^ledger-[0-9a-f]{16}-\d+\.db/;
const OWN_FILE = /^(?:lock$|server\.json$|journal\.db|ledger-|dead-letters\.db|custody\.key)/;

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

interface Prepared {
  rules: Rules;
  /** Changes whenever the ledger must be filled afresh. */
  edition: string;
  end: number;
}

function prepareJournal(connection: Connection, wanted: Rules | undefined, afresh: boolean): Prepared {
  const settle = (name: string, value: string): string => {
    if (readSetting(connection, name) !== value) writeSetting(connection, name, value);
    return value;
  };
  const random = (name: string, renew = false): string =>
    settle(name, (!renew && readSetting(connection, name)) || randomBytes(32).toString("hex"));
  const rules = {
    ...DEFAULT_RULES,
    ...JSON.parse(settle("rules", wanted ? JSON.stringify(wanted) : (readSetting(connection, "rules") ?? "{}"))),
  };
  random("maskKey");
  const edition = JSON.stringify([fingerprintOf(rules), random("generation", afresh), migrations().length]);
  return { rules, edition, end: connection.value<number>("SELECT max(position) FROM Block") ?? 0 };
}

/** A data directory, held by this process until it is released. */
export class DataDirectory {
  readonly #lock: Connection;
  #ledgers: string[] = [];

  constructor(private readonly path: string) {
    this.#lock = lock(path);
  }

  /**
   * Brings it up to date. Without `wanted`, its rules stay as they were.
   * A ledger's file is named after the rules, so when they change a new one is filled from the journal.
   */
  prepare(wanted?: Rules, { afresh = false, partitions = 1 } = {}): { location: Location; rules: Rules } {
    const journal = join(this.path, "journal.db");
    const { rules, edition, end } = prepare(journal, (connection) => prepareJournal(connection, wanted, afresh));
    const name = createHash("sha256")
      .update(edition + partitions)
      .digest("hex")
      .slice(0, 16);
    const ledgers = Array.from({ length: partitions }, (_, index) => join(this.path, `ledger-${name}-${index}.db`));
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
    this.#ledgers = ledgers;
    const deadLetters = join(this.path, "dead-letters.db");
    prepare(deadLetters, () => {});
    return {
      location: { journal, ledgers, deadLetters, custodyKey: join(this.path, "custody.key"), mapping: rules.mapping },
      rules,
    };
  }

  /** Call once nothing has an earlier ledger open. */
  dropOtherLedgers(): void {
    for (const name of readdirSync(this.path).filter((each) => LEDGER_FILE.test(each))) {
      const file = join(this.path, name);
      if (!this.#ledgers.some((ledger) => file.startsWith(ledger))) rmSync(file, { force: true });
    }
  }

  release(): void {
    this.#lock.rollBack();
    this.#lock.close();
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
  const deadLetters = new SqliteDeadLetterStore(location.deadLetters);
  const faults = new Faults(location.journal);
  return {
    journal,
    faults,
    facts: new FactReader(new Vocabulary(location.mapping)),
    terms: new Terms(new SqliteTermTable(connection)),
    partitions,
    deadLetters,
    records: new SqliteRecords(connection),
    async close() {
      for (const each of [...partitions, deadLetters]) await each.close();
      faults.close();
      await journal.close();
    },
  };
}
