import { recall, remember } from "../lib/config/remembered";
import { type Config, countingRules } from "../lib/config/schema";
import { type Location, openStore, type StoreHandle } from "../lib/store/open";
import type { RecordStore } from "../lib/store/records";

export interface Configured {
  location: Location;
  config: Config;
}

export async function withRecords<T>(location: Location, work: (records: RecordStore) => Promise<T>): Promise<T> {
  const store = await openStore(location);
  return work(store.records).finally(() => store.close());
}

/** Brings a store up to date under a configuration that the user gave. The store remembers that configuration. */
export async function configure(handle: StoreHandle, config: Config, afresh: boolean): Promise<Configured> {
  const location = await handle.prepare(countingRules(config), afresh);
  await withRecords(location, (records) => remember(records, config));
  return { location, config };
}

/** Completes `defaults` with the rules and the settings that a store remembers. */
export const recallConfig = async (location: Location, defaults: Config): Promise<Configured> => ({
  location,
  config: await withRecords(location, (records) => recall(records, location.rules, defaults)),
});
