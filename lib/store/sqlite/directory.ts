import { chmodSync, closeSync, existsSync, mkdirSync, openSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { toErrorMessage, UserError } from "../../errors";
import type { Rules } from "../../ledger/rules/counting-rules";
import { upgradeDeadLetters } from "../dead-letters/upgrade";
import type { FoundStore, Location, StoreHandle } from "../location";
import { queryValue, type SqlReading } from "../sql/database";
import { beginLedger, chooseEdition, inheritSealed, readEditionInUse } from "../sql/edition";
import { copyLegacyRecords, dropLegacyRecords } from "../sql/legacy-records";
import { refuseNewer } from "../sql/migrations";
import { readSetting, writeSetting } from "../sql/settings";
import { Connection } from "./connection";
import { SqliteDatabase } from "./database";
import { databaseFiles, SYNCED_PRAGMAS } from "./engine";
import { migrate } from "./migrate";

export class DirectoryInUseError extends UserError {}

const LEDGER_FILE = /^ledger-[0-9a-f]{16}-\d+\.db/;
const OWN_FILE = /^(?:lock$|server\.json$|journal\.db|ledger-|dead-letters\.db|custody\.key)/;

/**
 * Creates a file that only its owner can read. SQLite gives its -wal and -shm files the same mode. An existing file is
 * never opened here, because closing it would drop this process's locks on the file.
 */
function createPrivateFile(file: string): string {
  try {
    closeSync(openSync(file, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  return file;
}

/** The operating system releases the lock when the process ends, however the process ends. */
function lock(directory: string): Connection {
  try {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    // A directory that others use too, such as /tmp, keeps its mode. The files in it are private either way.
    if (readdirSync(directory).every((name) => OWN_FILE.test(name))) chmodSync(directory, 0o700);
    const connection = new Connection(createPrivateFile(join(directory, "lock")), [], 0);
    connection.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
    return connection;
  } catch (error) {
    if ((error as { code?: string }).code !== "SQLITE_BUSY") {
      throw new UserError(`cannot use ${directory} for data (${toErrorMessage(error)}). Choose another with --data.`);
    }
    throw new DirectoryInUseError(
      `another Goodput is using ${directory}. Stop it, or choose another directory with --data.`,
    );
  }
}

function prepareFile(file: string): void {
  const connection = new Connection(createPrivateFile(file));
  try {
    migrate(connection, file);
  } finally {
    connection.close();
  }
}

async function createLedgerFile(home: SqlReading, file: string, previousFile: string): Promise<void> {
  const previous = existsSync(previousFile) ? new SqliteDatabase(previousFile, SYNCED_PRAGMAS) : undefined;
  for (const ending of ["", "-wal", "-shm"]) rmSync(file + ending, { force: true });
  prepareFile(file);
  const ledger = new SqliteDatabase(file, SYNCED_PRAGMAS);
  const throwMissing = (): never => {
    throw new UserError(`${previousFile} is missing, and held the totals of sealed periods. Restore it from a backup.`);
  };
  try {
    await ledger.write(async (sql) => {
      await beginLedger(sql, home, 1);
      await inheritSealed(home, () => [previous ?? throwMissing()], sql, 0);
    });
  } catch (error) {
    rmSync(file);
    throw error;
  } finally {
    await Promise.all([ledger.close(), previous?.close()]);
  }
}

/** The file's tables are migrated in a commit of their own, so a setting says whether the data step has followed. */
async function prepareDeadLetterFile(file: string): Promise<void> {
  prepareFile(file);
  const database = new SqliteDatabase(file, SYNCED_PRAGMAS);
  await database
    .write(async (sql) => {
      if (await readSetting(sql, "hasTrailKeys")) return;
      await upgradeDeadLetters(sql);
      await writeSetting(sql, "hasTrailKeys", "true");
    })
    .finally(() => database.close());
}

export async function findInDirectory(directory: string): Promise<FoundStore | undefined> {
  const { journal } = databaseFiles(directory, "");
  if (!existsSync(journal)) return undefined;
  const home = new SqliteDatabase(journal, SYNCED_PRAGMAS);
  try {
    const format = (await queryValue<number>(home, "PRAGMA user_version")) as number;
    refuseNewer(format, journal);
    if (format === 0) return undefined;
    const { isCurrent, ...edition } = await readEditionInUse(home);
    const files = databaseFiles(directory, edition.ledger);
    return {
      location: { ...edition, directory },
      isCurrent: isCurrent && existsSync(files.ledger) && existsSync(files.deadLetters),
    };
  } finally {
    await home.close();
  }
}

/** A data directory, held by this process until it is released. */
export class DataDirectory implements StoreHandle {
  readonly #lock: Connection;
  #ledger = "";

  constructor(private readonly path: string) {
    this.#lock = lock(path);
  }

  async prepare(wanted?: Rules, afresh = false): Promise<Location> {
    const { journal } = databaseFiles(this.path, "");
    prepareFile(journal);
    const home = new SqliteDatabase(journal, SYNCED_PRAGMAS);
    try {
      return await home.write(async (sql) => {
        await copyLegacyRecords(sql);
        await dropLegacyRecords(sql);
        const edition = await chooseEdition(sql, wanted, afresh);
        const [files, previous] = [databaseFiles(this.path, edition.ledger), await readSetting(sql, "ledger")];
        await prepareDeadLetterFile(files.deadLetters);
        if (previous !== edition.ledger || !existsSync(files.ledger)) {
          await createLedgerFile(sql, files.ledger, databaseFiles(this.path, previous ?? "").ledger);
          await writeSetting(sql, "ledger", edition.ledger);
        }
        this.#ledger = files.ledger;
        return { ...edition, directory: this.path };
      });
    } finally {
      await home.close();
    }
  }

  async dropOtherLedgers(): Promise<void> {
    for (const name of readdirSync(this.path).filter((each) => LEDGER_FILE.test(each))) {
      const file = join(this.path, name);
      if (!file.startsWith(this.#ledger)) rmSync(file, { force: true });
    }
  }

  async release(): Promise<void> {
    this.#lock.rollBack();
    this.#lock.close();
  }
}
