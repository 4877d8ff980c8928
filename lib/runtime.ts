import type { Config } from "./config/schema";
import type { Lacking } from "./dead-letters/ingest/lacking";
import type { Rules } from "./ledger/rules/counting-rules";
import type { Store } from "./store/store";

export interface Addresses {
  dashboard: string;
  otlpHttp: string;
  otlpGrpc: string;
}

/** The result of importing one file. */
export interface Imported {
  /** How many spans were read, including spans that were already stored. */
  spans: number;
  /** The period that the spans cover, widened to whole seconds, in epoch milliseconds. */
  window: { from: number; to: number } | null;
  /** How many dead letters were read, and how many of those were new. */
  deadLetters: number;
  newDeadLetters: number;
  /** How many of the dead letters that were read lack each fact. */
  lacking: Lacking;
  skipped: number;
  /**
   * The first few problems that caused something to be skipped. In a binary file, `line` is a record number. Line 0
   * stands for the whole file.
   */
  problems: { line: number; cause: string }[];
}

/** What the query process provides to the pages and routes that Next serves in that process. */
export interface Runtime {
  store: Store;
  config: Config;
  rules: Rules;
  addresses: Addresses;
  /**
   * `queue` names the queue of any dead letters in the file. `posted` means that those messages have just failed, and
   * are not an export of older ones.
   */
  importFile(source: AsyncIterable<Buffer>, options?: { queue?: string; posted?: boolean }): Promise<Imported>;
  /** Starts counting every stored span again. Without `config`, the configuration file is read again. */
  rebuild(config?: Config): Promise<void>;
  /** Returns the resident memory of the server and its query process together. */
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
