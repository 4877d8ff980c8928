import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { AccountantOptions } from "../collector/accountant/main";
import { type Announcement, announced, withdraw } from "../collector/announcement";
import { type Configured, configure, recallConfig, withRecords } from "../collector/configure";
import { type OpenLedger, openLedger } from "../collector/open-ledger";
import { startThread } from "../collector/thread";
import { backUp } from "../lib/backup/backup";
import { loadConfig, readConfig } from "../lib/config/load";
import { isRemembered, remember } from "../lib/config/remembered";
import { type Config, countingRules } from "../lib/config/schema";
import { messageOf, UserError } from "../lib/errors";
import { fingerprintRules, type Rules } from "../lib/ledger/rules/counting-rules";
import { type AnswerTo, REQUESTS, type RequestName } from "../lib/requests";
import { claimStore, findStore, type Location, type StoreAddress, type StoreHandle } from "../lib/store/open";
import { DirectoryInUseError } from "../lib/store/sqlite/directory";
import { throwawayDirectory } from "./scratch";
import { call, runningServer } from "./server-client";

export interface StoreFlags extends StoreAddress {
  config?: string;
}

/** Where a command does its work: a store that it opens itself, or the server that holds a data directory. */
export interface Destination extends Pick<OpenLedger, "importFile" | "caughtUp" | "close"> {
  dashboard?: string;
  /** Whether a server is there to do what is asked of brokers. */
  hasScheduler(): Promise<boolean>;
  ask<Name extends RequestName>(name: Name, input: Record<string, unknown>): Promise<AnswerTo<Name>>;
}

type OwnStore = OpenLedger & Destination & { location: Location };

export const createAsker = (ledger: OpenLedger, clock = Date.now): Destination["ask"] =>
  (async (name: RequestName, input: unknown) => REQUESTS[name].answer(ledger, input, clock())) as Destination["ask"];

export function existingDirectory(data: string): string {
  if (!existsSync(data)) throw new UserError(`there is no data in ${data}. Name the directory with --data.`);
  return data;
}

const configIn = ({ config }: StoreFlags): Config | undefined => (config ? loadConfig(config) : undefined);
const absolute = <T extends StoreAddress>(where: T): T => ({ ...where, data: resolve(where.data) });

/** Unless it `removes`, its accountant leaves retention's orders for a server to carry out. */
async function opened(place: StoreHandle, { location, config }: Configured, removes: boolean): Promise<OwnStore> {
  const [ledger, accountant] = await Promise.all([
    openLedger(location, config),
    startThread("accountant", { location, standIn: true, removes } satisfies AccountantOptions),
  ]);
  return {
    ...ledger,
    location,
    ask: createAsker(ledger),
    hasScheduler: async () => (await ledger.store.leases(false)).held.includes("scheduler"),
    close: () =>
      ledger
        .close()
        .finally(accountant.stop)
        .finally(() => place.release()),
  };
}

const withConfig = async (location: Location, config: Config | undefined): Promise<Configured> =>
  config ? { location, config } : recallConfig(location, loadConfig());

/** Takes a store for this command, and brings it up to date by `prepare`. By default its rules stay as they are. */
export async function ownStore(
  where: StoreAddress,
  prepare = async (place: StoreHandle): Promise<Configured> => withConfig(await place.prepare(), undefined),
): Promise<OwnStore> {
  const place = await claimStore(where);
  if (!where.database) withdraw(where.data);
  const configured = await prepare(place);
  await place.dropOtherLedgers();
  return opened(place, configured, true);
}

/** A store in a directory that is thrown away, counted under `config` if there is one. */
export const scratchStore = (config: Config | undefined, data = throwawayDirectory()): Promise<OwnStore> =>
  ownStore({ data }, config && ((place) => configure(place, config, false)));

async function orServer(
  { data }: StoreAddress,
  open: () => Promise<Destination>,
  onServer?: (server: Announcement) => Promise<unknown>,
): Promise<Destination> {
  try {
    return await open();
  } catch (error) {
    const server = error instanceof DirectoryInUseError ? announced(data) : undefined;
    if (!server) throw error;
    await onServer?.(server);
    return runningServer(server);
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

async function copyOf(where: StoreAddress, config: Config | undefined): Promise<string> {
  const copy = throwawayDirectory();
  await backUp(where, copy).catch((error) => {
    throw new UserError(
      `cannot copy the store into ${copy}, to count it ${config ? "under these rules" : "by this release"} without changing it: ${messageOf(error)}`,
    );
  });
  return copy;
}

/**
 * For a command that only reads, and so leaves the store as it finds it. A store of an earlier release is upgraded
 * in a copy. With `underOwnRules`, a configuration that has other counting rules is applied to a copy too.
 */
export async function openToRead(given: StoreFlags, underOwnRules = false): Promise<Destination> {
  const [flags, config] = [absolute(given), configIn(given)];
  const stored = await findStore(flags);
  if (!stored) return scratchStore(config);
  if (underOwnRules && hasOtherRules(config, stored.location.rules))
    return scratchStore(config, await copyOf(flags, config));
  warnOfOtherRules(flags, config, stored.location.rules);
  return orServer(flags, async () => {
    const place = await claimStore(flags);
    if (stored.isCurrent) return opened(place, await withConfig(stored.location, config), false);
    await place.release();
    const data = await copyOf(flags, undefined);
    return ownStore({ data }, async (copy) => withConfig(await copy.prepare(), config));
  });
}

/** For a command that changes something, but not the store's rules or its retention. */
export function openToChange(given: StoreFlags): Promise<Destination> {
  const [flags, config] = [absolute(given), configIn(given)];
  return orServer(flags, () =>
    ownStore(flags, async (place) => {
      const location = await place.prepare();
      warnOfOtherRules(flags, config, location.rules);
      return withConfig(location, config);
    }),
  );
}

/** A configuration sets the rules that the import is counted by. Retention stays as it is, if the store has been given any. */
export function openToImport(given: StoreFlags): Promise<Destination> {
  const [flags, config] = [absolute(given), configIn(given)];
  if (!config) return openToChange(flags);
  return orServer(flags, () =>
    ownStore(flags, async (place) => {
      const location = await place.prepare(countingRules(config));
      await withRecords(location, async (records) => (await isRemembered(records)) || remember(records, config));
      return { location, config };
    }),
  );
}

/** Begins to count every stored span again, under a configuration if one is given. */
export function openToRebuild(given: StoreFlags): Promise<Destination> {
  const [flags, config] = [absolute(given), configIn(given)];
  const prepare = async (place: StoreHandle): Promise<Configured> =>
    config ? configure(place, config, true) : withConfig(await place.prepare(undefined, true), undefined);
  return orServer(
    flags,
    () => ownStore(flags, prepare),
    ({ control }) => call(control, "/api/rebuild", flags.config ? [JSON.stringify(readConfig(flags.config))] : []),
  );
}
