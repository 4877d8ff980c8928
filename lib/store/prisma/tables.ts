// The typed tables hold the small data that people edit. Every write to them is synced before it returns.
import type { Database } from "../sql/database";
import { createClientLoader } from "./client";
import { PinTable } from "./pins";
import { SilenceTable } from "./silences";
import { TokenTable } from "./tokens";
import { UserTable } from "./users";

export interface TypedTables {
  users: UserTable;
  tokens: TokenTable;
  pins: PinTable;
  silences: SilenceTable;
}

export function openTypedTables(database: Database): TypedTables {
  const loadClient = createClientLoader(database);
  return {
    users: new UserTable(loadClient),
    tokens: new TokenTable(loadClient),
    pins: new PinTable(loadClient, database),
    silences: new SilenceTable(loadClient, database),
  };
}
