import type { Config } from "./config/schema";
import type { Rules } from "./ledger/rules/counting-rules";
import type { Store } from "./store/store";

export interface Addresses {
  dashboard: string;
  otlpHttp: string;
  otlpGrpc: string;
}

export interface Imported {
  /** How many were read, those that were already stored included. */
  spans: number;
  /** The whole seconds that they cover, in epoch milliseconds. */
  window: { from: number; to: number } | null;
  /** How many dead letters were read, and how many of those were new. */
  deadLetters: number;
  newDeadLetters: number;
  skipped: number;
  /** The first of what was skipped. In a binary file a line is a record, and 0 stands for the whole file. */
  problems: { line: number; cause: string }[];
}

/** What the query process lends to the pages and routes that Next serves in it. */
export interface Runtime {
  store: Store;
  config: Config;
  rules: Rules;
  addresses: Addresses;
  /** `queue` names the queue of any dead letters in it. Those that are `posted` have just died, and are not history. */
  importFile(source: AsyncIterable<Buffer>, options?: { queue?: string; posted?: boolean }): Promise<Imported>;
  /** Begins to count every stored span again, under this configuration or else under its file as that is now. */
  rebuild(config?: Config): Promise<void>;
  /** Of the server and its query process together. */
  residentBytes(): number;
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
