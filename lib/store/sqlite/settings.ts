import type { Connection } from "./connection";

export const readSetting = (connection: Connection, name: string): string | undefined =>
  connection.value<string>("SELECT value FROM Setting WHERE name = ?", [name]);

export const writeSetting = (connection: Connection, name: string, value: string): void =>
  connection.run("INSERT OR REPLACE INTO Setting (name, value) VALUES (?, ?)", [name, value]);
