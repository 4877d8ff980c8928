import type { Config } from "../config/schema";
import type { LedgerContext } from "../queries/operations/find";

/** The store, the counting rules and the configuration, which requests and background work are given as `app`. */
export interface AppContext extends LedgerContext {
  config: Config;
}
