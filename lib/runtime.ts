import type { Config } from "./config/schema";
import type { Rules } from "./ledger/rules";
import type { Store } from "./store/store";

export interface Addresses {
  dashboard: string;
  otlpHttp: string;
  otlpGrpc: string;
}

/** What the running server lends to the pages and routes that Next serves in its process. */
export interface Runtime {
  store: Store;
  config: Config;
  rules: Rules;
  addresses: Addresses;
}

// Next bundles its own copy of every module, so a global is the only thing that the two sides share.
const KEY = Symbol.for("goodput.runtime");
const shared = globalThis as { [KEY]?: Runtime };

export function provideRuntime(provided: Runtime): void {
  shared[KEY] = provided;
}

export function runtime(): Runtime {
  if (!shared[KEY]) throw new Error("the dashboard runs inside the collector: start it with `npm start`");
  return shared[KEY];
}
