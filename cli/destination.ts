import { once } from "node:events";
import { existsSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { AccountantOptions } from "../collector/accountant/main";
import { type Announcement, announced, withdraw } from "../collector/announcement";
import { type Books, openBooks } from "../collector/books";
import { startThread } from "../collector/thread";
import { loadConfig, readConfig } from "../lib/config/load";
import { type Config, rulesOf } from "../lib/config/schema";
import { UserError } from "../lib/errors";
import { BadQuestionError } from "../lib/queries/question";
import { type AnswerTo, REQUESTS, type RequestName } from "../lib/requests";
import type { Imported } from "../lib/runtime";
import { claim, type Location, type Whereabouts } from "../lib/store/place";
import { DirectoryInUseError } from "../lib/store/sqlite/directory";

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

export const askerOf = (books: Books, clock = Date.now): Destination["ask"] =>
  (async (name: RequestName, input: unknown) => REQUESTS[name].answer(books, input, clock())) as Destination["ask"];

export function existingDirectory(data: string): string {
  if (!existsSync(data)) throw new UserError(`there is no data in ${data}. Name the directory with --data.`);
  return data;
}

/** Without a configuration, the store's rules stay as they were. */
export async function ownStore(
  where: Whereabouts,
  config: Config | undefined,
  afresh = false,
): Promise<Books & Destination & { location: Location }> {
  const place = await claim(where);
  if (!where.database) withdraw(where.data);
  const location = await place.prepare(config && rulesOf(config), afresh);
  await place.dropOtherLedgers();
  const [books, accountant] = await Promise.all([
    openBooks(location, config ?? loadConfig()),
    startThread("accountant", { location, standIn: true } satisfies AccountantOptions),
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

type Control = Announcement["control"];

// Not fetch, which gives up on an answer that takes five minutes, and holds a streamed body in memory.
async function respond(
  { url, token }: Control,
  path: string,
  body?: AsyncIterable<Buffer> | string[],
): Promise<IncomingMessage> {
  const sent = request(url + path, { method: body ? "POST" : "GET", headers: { authorization: `Bearer ${token}` } });
  const [[response]] = (await Promise.all([once(sent, "response"), pipeline(body ?? [], sent)]).catch(({ message }) => {
    throw new UserError(`the server at ${url} stopped answering (${message}). Run this again: nothing counts twice.`);
  })) as [[IncomingMessage], unknown];
  if (response.statusCode === 200) return response;
  const { error } = (await json(response).catch(() => ({}))) as { error?: string };
  throw new (response.statusCode === 400 ? BadQuestionError : UserError)(
    error ?? `the server answered ${response.statusCode}; its own output has the cause`,
  );
}

const call = async <T>(...args: Parameters<typeof respond>): Promise<T> => json(await respond(...args)) as T;

async function askServer(
  control: Control,
  name: RequestName,
  { id, ...input }: Record<string, unknown>,
): Promise<unknown> {
  const [method, path = ""] = REQUESTS[name].route.split(" ");
  const url = path.replace(":id", encodeURIComponent(String(id)));
  if (method === "POST") return call(control, url, [JSON.stringify(input)]);
  const query = new URLSearchParams(
    Object.entries(input).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]])),
  );
  return name === "export" || name === "report"
    ? { chunks: await respond(control, `${url}?${query}`) }
    : call(control, `${url}?${query}`);
}

function runningServer({ dashboard, control }: Announcement): Destination {
  return {
    dashboard,
    ask: ((name, input) => askServer(control, name, input)) as Destination["ask"],
    async importFile(source, { queue = "", onProblem } = {}) {
      const imported = await call<Imported>(control, `/api/import?${new URLSearchParams({ queue })}`, source);
      for (const problem of imported.problems) onProblem?.(problem);
      return imported;
    },
    async caughtUp() {
      for (let done = false; !done; )
        done = (await call<{ caughtUp: boolean }>(control, "/api/health?wait=1")).caughtUp;
    },
    hasKeeper: async () => true,
    close: async () => {},
  };
}

/** With `afresh`, every stored span is counted again. */
export async function destinationFor(flags: StoreFlags, afresh = false): Promise<Destination> {
  const data = resolve(flags.data);
  try {
    return await ownStore({ ...flags, data }, flags.config ? loadConfig(flags.config) : undefined, afresh);
  } catch (error) {
    const addresses = error instanceof DirectoryInUseError ? announced(data) : undefined;
    if (!addresses) throw error;
    if (afresh)
      await call(addresses.control, "/api/rebuild", flags.config ? [JSON.stringify(readConfig(flags.config))] : []);
    return runningServer(addresses);
  }
}
