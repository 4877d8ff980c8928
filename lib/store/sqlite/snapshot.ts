import { writeFileSync } from "node:fs";
import { Connection } from "./connection";

/** Copies a file as it is at one moment, whoever is writing to it. */
export function snapshot(file: string, copy: string): void {
  writeFileSync(copy, "", { mode: 0o600, flag: "wx" });
  const connection = new Connection(file);
  try {
    connection.run("VACUUM INTO ?", [copy]);
  } finally {
    connection.close();
  }
}

/** A file's format version, and the first thing that is wrong with its structure, if any is. */
export function examine(file: string): { format: number; damage: string | undefined } {
  const connection = new Connection(file, ["query_only = ON"]);
  try {
    const verdict = connection.value<string>("PRAGMA quick_check(1)");
    return {
      format: connection.value<number>("PRAGMA user_version") as number,
      damage: verdict === "ok" ? undefined : verdict,
    };
  } finally {
    connection.close();
  }
}
