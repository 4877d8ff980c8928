import { randomBytes } from "node:crypto";
import { queryValue, type Sql, type SqlReading } from "./database";

export const readSetting = (sql: SqlReading, name: string): Promise<string | undefined> =>
  queryValue<string>(sql, "SELECT value FROM Setting WHERE name = ?", [name]);

export const writeSetting = (sql: Sql, name: string, value: string): Promise<void> =>
  sql.replace("Setting", 1, ["name", "value"], [name, value]);

export const randomKey = (): string => randomBytes(32).toString("hex");

/** A setting that is given its value once. */
export async function settled(sql: Sql, name: string, first: string): Promise<string> {
  const known = await readSetting(sql, name);
  if (known === undefined) await writeSetting(sql, name, first);
  return known ?? first;
}
