import { writeFileSync } from "node:fs";
import { Connection } from "./connection";

/** Copies a database file as it is at one moment, even while another process writes to the file. */
export function writeSnapshot(file: string, copy: string): void {
  writeFileSync(copy, "", { mode: 0o600, flag: "wx" });
  const connection = new Connection(file);
  try {
    connection.run("VACUUM INTO ?", [copy]);
  } finally {
    connection.close();
  }
}

/** Returns the format version of a file, and the first fault in its structure if there is one. */
export function examineFile(file: string): { format: number; damage: string | undefined } {
  const connection = new Connection(file, ["query_only = ON"]);
  try {
    const result = connection.value<string>("PRAGMA quick_check(1)");
    return {
      format: connection.value<number>("PRAGMA user_version") as number,
      damage: result === "ok" ? undefined : result,
    };
  } finally {
    connection.close();
  }
}
