import { readMigrations, refuseNewer } from "../sql/migrations";
import type { Connection } from "./connection";
import { repackBlocks } from "./repack";

export function migrate(connection: Connection, file: string): void {
  const all = readMigrations("migration.sql");
  const version = connection.value<number>("PRAGMA user_version") as number;
  refuseNewer(version, file);
  if (!connection.value("PRAGMA auto_vacuum")) connection.exec("PRAGMA auto_vacuum = INCREMENTAL");
  connection.exec("PRAGMA journal_mode = WAL");

  if (version < all.length)
    connection.atomically(() => {
      for (const migration of all.slice(version)) connection.exec(migration);
      if (version === 1) repackBlocks(connection);
      connection.exec(`PRAGMA user_version = ${all.length}`);
    });
  // A file that was created without auto_vacuum gets that setting only when the whole file is rewritten.
  if (!connection.value("PRAGMA auto_vacuum")) connection.exec("VACUUM");
}
