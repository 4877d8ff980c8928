import { join } from "node:path";
import type { Edition } from "../sql/edition";
import type { Engine } from "../sql/store";
import { SqliteDatabase } from "./database";
import { openDisk } from "./disk";

export interface DirectoryLocation extends Edition {
  directory: string;
}

export const SYNCED_PRAGMAS = ["synchronous = FULL", "fullfsync = ON", "journal_size_limit = 67108864"];
// A ledger commit that is lost in a power cut is made again from the journal, so these commits need not wait for the
// disk.
const LEDGER_PRAGMAS = [
  "synchronous = NORMAL",
  "fullfsync = ON",
  "cache_size = -8000",
  "wal_autocheckpoint = 16000",
  "journal_size_limit = 134217728",
];
const DEAD_LETTER_PRAGMAS = [...SYNCED_PRAGMAS, "cache_size = -16000", "wal_autocheckpoint = 8000"];

/** There are three database files, so that receiving spans never waits for any other write. */
export const databaseFiles = (directory: string, ledger: string) => ({
  journal: join(directory, "journal.db"),
  ledger: join(directory, `ledger-${ledger}-0.db`),
  deadLetters: join(directory, "dead-letters.db"),
  custodyKey: join(directory, "custody.key"),
});

/** Only one process holds the directory, so every request for a lease succeeds. */
export function openSqlite({ directory, ledger: name }: DirectoryLocation): Engine {
  const files = databaseFiles(directory, name);
  const journal = new SqliteDatabase(files.journal, SYNCED_PRAGMAS);
  const ledger = new SqliteDatabase(files.ledger, LEDGER_PRAGMAS);
  const deadLetters = new SqliteDatabase(files.deadLetters, DEAD_LETTER_PRAGMAS);
  const databases = { home: journal, records: journal, deadLetters, partitions: [{ journal, ledger }] };
  return {
    name: files.journal,
    databases,
    disk: openDisk(directory, [journal, ledger, deadLetters]),
    pollMs: 25,
    lease: async () => ({ databases, lost: new AbortController().signal, release: async () => {} }),
    leases: async (joining) => ({ held: [], sharers: Number(joining) }),
    async close() {
      for (const each of [ledger, deadLetters, journal]) await each.close();
    },
  };
}
