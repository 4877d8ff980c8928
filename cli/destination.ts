import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { AccountantOptions } from "../collector/accountant/main";
import { type Announcement, announced, withdraw } from "../collector/announcement";
import { type Books, openBooks } from "../collector/books";
import { type Configured, configure, recalled, withRecords } from "../collector/configure";
import { startThread } from "../collector/thread";
import { backUp } from "../lib/backup/backup";
import { loadConfig, readConfig } from "../lib/config/load";
import { isRemembered, remember } from "../lib/config/remembered";
import { type Config, rulesOf } from "../lib/config/schema";
import { messageOf, UserError } from "../lib/errors";
import { fingerprintOf, type Rules } from "../lib/ledger/rules";
import { type AnswerTo, REQUESTS, type RequestName } from "../lib/requests";
import { claim, type Location, type Place, storedAt, type Whereabouts } from "../lib/store/place";
import { DirectoryInUseError } from "../lib/store/sqlite/directory";
import { throwawayDirectory } from "./scratch";
import { call, runningServer } from "./server-client";

export interface StoreFlags extends Whereabouts {
  config?: string;
}

/** Where a command does its work: a store that it opens itself, or the server that holds a data directory. */
export interface Destination extends Pick<Books, "importFile" | "caughtUp" | "close"> {
  dashboard?: string;
  /** Whether a server is there to do what is asked of brokers. */
  hasKeeper(): Promise<boolean>;
  ask<Name extends RequestName>(name: Name, input: Record<string, unknown>): Promise<AnswerTo<Name>>;
}

type OwnStore = Books & Destination & { location: Location };

export const askerOf = (books: Books, clock = Date.now): Destination["ask"] =>
  (async (name: RequestName, input: unknown) => REQUESTS[name].answer(books, input, clock())) as Destination["ask"];

export function existingDirectory(data: string): string {
  if (!existsSync(data)) throw new UserError(`there is no data in ${data}. Name the directory with --data.`);
  return data;
}

const configIn = ({ config }: StoreFlags): Config | undefined => (config ? loadConfig(config) : undefined);
const absolute = <T extends Whereabouts>(where: T): T => ({ ...where, data: resolve(where.data) });

/** Unless it `removes`, its accountant leaves retention's orders for a server to carry out. */
async function opened(place: Place, { location, config }: Configured, removes: boolean): Promise<OwnStore> {
  const [books, accountant] = await Promise.all([
    openBooks(location, config),
    startThread("accountant", { location, standIn: true, removes } satisfies AccountantOptions),
  ]);
  return {
    ...books,
    location,
    ask: askerOf(books),
    hasKeeper: async () => (await books.store.leases(false)).held.includes("keeper"),
    close: () =>
      books
        .close()
        .finally(accountant.stop)
        .finally(() => place.release()),
  };
}

const withConfig = async (location: Location, config: Config | undefined): Promise<Configured> =>
  config ? { location, config } : recalled(location, loadConfig());

/** Takes a store for this command, and brings it up to date by `prepare`. By default its rules stay as they are. */
export async function ownStore(
  where: Whereabouts,
  prepare = async (place: Place): Promise<Configured> => withConfig(await place.prepare(), undefined),
): Promise<OwnStore> {
  const place = await claim(where);
  if (!where.database) withdraw(where.data);
  const configured = await prepare(place);
  await place.dropOtherLedgers();
  return opened(place, configured, true);
}

/** A store in a directory that is thrown away, counted under `config` if there is one. */
export const scratchStore = (config: Config | undefined, data = throwawayDirectory()): Promise<OwnStore> =>
  ownStore({ data }, config && ((place) => configure(place, config, false)));

async function orServer(
  { data }: Whereabouts,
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
  config !== undefined && fingerprintOf(rulesOf(config)) !== fingerprintOf(rules);

function warnOfOtherRules(flags: StoreFlags, config: Config | undefined, rules: Rules): void {
  if (hasOtherRules(config, rules))
    console.error(
      `goodput: ${flags.config} has other counting rules than the store, whose own rules apply here. \`goodput rebuild --config\` changes them.`,
    );
}

async function copyOf(where: Whereabouts, config: Config | undefined): Promise<string> {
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
export async function toRead(given: StoreFlags, underOwnRules = false): Promise<Destination> {
  const [flags, config] = [absolute(given), configIn(given)];
  const stored = await storedAt(flags);
  if (!stored) return scratchStore(config);
  if (underOwnRules && hasOtherRules(config, stored.location.rules))
    return scratchStore(config, await copyOf(flags, config));
  warnOfOtherRules(flags, config, stored.location.rules);
  return orServer(flags, async () => {
    const place = await claim(flags);
    if (stored.isCurrent) return opened(place, await withConfig(stored.location, config), false);
    await place.release();
    const data = await copyOf(flags, undefined);
    return ownStore({ data }, async (copy) => withConfig(await copy.prepare(), config));
  });
}

/** For a command that changes something, but not the store's rules or its retention. */
export function toChange(given: StoreFlags): Promise<Destination> {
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
export function toImportInto(given: StoreFlags): Promise<Destination> {
  const [flags, config] = [absolute(given), configIn(given)];
  if (!config) return toChange(flags);
  return orServer(flags, () =>
    ownStore(flags, async (place) => {
      const location = await place.prepare(rulesOf(config));
      await withRecords(location, async (records) => (await isRemembered(records)) || remember(records, config));
      return { location, config };
    }),
  );
}

/** Begins to count every stored span again, under a configuration if one is given. */
export function toRebuild(given: StoreFlags): Promise<Destination> {
  const [flags, config] = [absolute(given), configIn(given)];
  const prepare = async (place: Place): Promise<Configured> =>
    config ? configure(place, config, true) : withConfig(await place.prepare(undefined, true), undefined);
  return orServer(
    flags,
    () => ownStore(flags, prepare),
    ({ control }) => call(control, "/api/rebuild", flags.config ? [JSON.stringify(readConfig(flags.config))] : []),
  );
}
