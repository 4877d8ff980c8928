// Opens the store that a command works on. If a server holds the data directory, the command goes through that server.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { AccountantOptions } from "../collector/accountant/main";
import { type Announcement, readAnnouncement, removeAnnouncement } from "../collector/announcement";
import { type Configured, configure, recallConfig, withRecords } from "../collector/configure";
import { type OpenLedger, openLedger } from "../collector/open-ledger";
import { startThread } from "../collector/thread";
import { backUp } from "../lib/backup/backup";
import { loadConfig, readConfig } from "../lib/config/load";
import { isRemembered, remember } from "../lib/config/remembered";
import { type Config, countingRules } from "../lib/config/schema";
import { toErrorMessage, UserError } from "../lib/errors";
import { fingerprintRules, type Rules } from "../lib/ledger/rules/counting-rules";
import { REQUESTS, type RequestName } from "../lib/requests";
import { claimStore, findStore, type Location, type StoreAddress, type StoreHandle } from "../lib/store/open";
import { DirectoryInUseError } from "../lib/store/sqlite/directory";
import type { Destination } from "./destination-interface";
import { createTempDirectory } from "./scratch";
import { callServer, connectToServer } from "./server-client";

export interface StoreFlags extends StoreAddress {
  config?: string;
}

type LocalStore = OpenLedger & Destination & { location: Location };

/** Makes a function that answers an entry of `REQUESTS` in this process. */
export const createLocalAsk = (ledger: OpenLedger, clock = Date.now): Destination["ask"] =>
  (async (name: RequestName, input: unknown) => REQUESTS[name].answer(ledger, input, clock())) as Destination["ask"];

export function requireDirectory(data: string): string {
  if (!existsSync(data)) throw new UserError(`there is no data in ${data}. Name the directory with --data.`);
  return data;
}

const loadGivenConfig = ({ config }: StoreFlags): Config | undefined => (config ? loadConfig(config) : undefined);
const withAbsolutePath = <T extends StoreAddress>(address: T): T => ({ ...address, data: resolve(address.data) });

/**
 * Opens the ledger and starts an accountant for it. If `removes` is false, the accountant leaves retention's orders for
 * a server to carry out.
 */
async function openClaimedStore(
  handle: StoreHandle,
  { location, config }: Configured,
  removes: boolean,
): Promise<LocalStore> {
  const [ledger, accountant] = await Promise.all([
    openLedger(location, config),
    startThread("accountant", { location, standIn: true, removes } satisfies AccountantOptions),
  ]);
  return {
    ...ledger,
    location,
    ask: createLocalAsk(ledger),
    hasScheduler: async () => (await ledger.store.leases(false)).held.includes("scheduler"),
    close: () =>
      ledger
        .close()
        .finally(accountant.stop)
        .finally(() => handle.release()),
  };
}

/** Uses `config` if it is given, and otherwise the settings that the store remembers. */
const resolveConfig = async (location: Location, config: Config | undefined): Promise<Configured> =>
  config ? { location, config } : recallConfig(location, loadConfig());

/**
 * Claims a store for this command, and calls `prepare` to bring the store up to date. By default the store keeps its
 * counting rules.
 */
export async function openLocalStore(
  address: StoreAddress,
  prepare = async (handle: StoreHandle): Promise<Configured> => resolveConfig(await handle.prepare(), undefined),
): Promise<LocalStore> {
  const handle = await claimStore(address);
  if (!address.database) removeAnnouncement(address.data);
  const configured = await prepare(handle);
  await handle.dropOtherLedgers();
  return openClaimedStore(handle, configured, true);
}

/** Opens a store in a temporary directory. It counts under `config`, if that is given. */
export const openScratchStore = (config: Config | undefined, data = createTempDirectory()): Promise<LocalStore> =>
  openLocalStore({ data }, config && ((handle) => configure(handle, config, false)));

/**
 * Calls `open`. If a running server holds the directory, calls `onServer` and returns a client of that server instead.
 */
async function openOrUseServer(
  { data }: StoreAddress,
  open: () => Promise<Destination>,
  onServer?: (server: Announcement) => Promise<unknown>,
): Promise<Destination> {
  try {
    return await open();
  } catch (error) {
    const server = error instanceof DirectoryInUseError ? readAnnouncement(data) : undefined;
    if (!server) throw error;
    await onServer?.(server);
    return connectToServer(server);
  }
}

const hasOtherRules = (config: Config | undefined, rules: Rules): boolean =>
  config !== undefined && fingerprintRules(countingRules(config)) !== fingerprintRules(rules);

function warnOfOtherRules(flags: StoreFlags, config: Config | undefined, rules: Rules): void {
  if (hasOtherRules(config, rules))
    console.error(
      `goodput: ${flags.config} has other counting rules than the store, whose own rules apply here. \`goodput rebuild --config\` changes them.`,
    );
}

async function copyStore(address: StoreAddress, config: Config | undefined): Promise<string> {
  const copy = createTempDirectory();
  await backUp(address, copy).catch((error) => {
    throw new UserError(
      `cannot copy the store into ${copy}, to count it ${config ? "under these rules" : "by this release"} without changing it: ${toErrorMessage(error)}`,
    );
  });
  return copy;
}

/**
 * Opens a store for a command that only reads, and leaves the store unchanged. A store of an earlier release is copied,
 * and the copy is upgraded. If `applyGivenRules` is true and the configuration has other counting rules than the store,
 * those rules are applied to a copy too.
 */
export async function openToRead(givenFlags: StoreFlags, applyGivenRules = false): Promise<Destination> {
  const [flags, config] = [withAbsolutePath(givenFlags), loadGivenConfig(givenFlags)];
  const stored = await findStore(flags);
  if (!stored) return openScratchStore(config);
  if (applyGivenRules && hasOtherRules(config, stored.location.rules))
    return openScratchStore(config, await copyStore(flags, config));
  warnOfOtherRules(flags, config, stored.location.rules);
  return openOrUseServer(flags, async () => {
    const handle = await claimStore(flags);
    if (stored.isCurrent) return openClaimedStore(handle, await resolveConfig(stored.location, config), false);
    await handle.release();
    const data = await copyStore(flags, undefined);
    return openLocalStore({ data }, async (copy) => resolveConfig(await copy.prepare(), config));
  });
}

/** Opens a store for a command that changes data, but not the store's counting rules or its retention. */
export function openToChange(givenFlags: StoreFlags): Promise<Destination> {
  const [flags, config] = [withAbsolutePath(givenFlags), loadGivenConfig(givenFlags)];
  return openOrUseServer(flags, () =>
    openLocalStore(flags, async (handle) => {
      const location = await handle.prepare();
      warnOfOtherRules(flags, config, location.rules);
      return resolveConfig(location, config);
    }),
  );
}

/**
 * Opens a store for an import. A configuration sets the counting rules. It sets retention only if the store remembers
 * no settings yet.
 */
export function openToImport(givenFlags: StoreFlags): Promise<Destination> {
  const [flags, config] = [withAbsolutePath(givenFlags), loadGivenConfig(givenFlags)];
  if (!config) return openToChange(flags);
  return openOrUseServer(flags, () =>
    openLocalStore(flags, async (handle) => {
      const location = await handle.prepare(countingRules(config));
      await withRecords(location, async (records) => (await isRemembered(records)) || remember(records, config));
      return { location, config };
    }),
  );
}

/** Opens a store and starts to count every stored span again, under a configuration if one is given. */
export function openToRebuild(givenFlags: StoreFlags): Promise<Destination> {
  const [flags, config] = [withAbsolutePath(givenFlags), loadGivenConfig(givenFlags)];
  const prepare = async (handle: StoreHandle): Promise<Configured> =>
    config ? configure(handle, config, true) : resolveConfig(await handle.prepare(undefined, true), undefined);
  return openOrUseServer(
    flags,
    () => openLocalStore(flags, prepare),
    ({ control }) =>
      callServer(control, "/api/rebuild", flags.config ? [JSON.stringify(readConfig(flags.config))] : []),
  );
}
