import { randomBytes } from "node:crypto";
import { queryValue, type Sql, type SqlReading } from "./database";

export const readSetting = (sql: SqlReading, name: string): Promise<string | undefined> =>
  queryValue<string>(sql, "SELECT value FROM Setting WHERE name = ?", [name]);

export const writeSetting = (sql: Sql, name: string, value: string): Promise<void> =>
  sql.replace("Setting", 1, ["name", "value"], [name, value]);

export const createRandomKey = (): string => randomBytes(32).toString("hex");

/** Returns the value of a setting. If the setting has no value yet, it is set to `first`. */
export async function readOrInitSetting(sql: Sql, name: string, first: string): Promise<string> {
  const known = await readSetting(sql, name);
  if (known === undefined) await writeSetting(sql, name, first);
  return known ?? first;
}
