import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout } from "node:timers/promises";
import { announced, withdraw } from "../collector/announcement";
import { type Books, openBooks } from "../collector/books";
import { loadConfig } from "../lib/config/load";
import { type Config, rulesOf } from "../lib/config/schema";
import { UserError } from "../lib/errors";
import type { Health } from "../lib/queries/health";
import { BadQuestionError } from "../lib/queries/question";
import { type AnswerTo, REQUESTS, type RequestName } from "../lib/requests";
import type { Imported } from "../lib/runtime";
import { DataDirectory, DirectoryInUseError } from "../lib/store/sqlite/directory";

const POLL_MS = 100;

/** Where a command does its work: a data directory of its own, or the server that holds one. */
export interface Destination extends Pick<Books, "importFile" | "caughtUp" | "close"> {
  dashboard?: string;
  ask<Name extends RequestName>(name: Name, input: Record<string, unknown>): Promise<AnswerTo<Name>>;
}

export const askerOf = (books: Books, clock = Date.now): Destination["ask"] =>
  (async (name: RequestName, input: unknown) => REQUESTS[name].answer(books, input, clock())) as Destination["ask"];

/** Without a configuration, the directory's rules stay as they were. */
export async function ownDirectory(
  path: string,
  config: Config | undefined,
  afresh = false,
): Promise<Books & Destination> {
  const directory = new DataDirectory(path);
  withdraw(path);
  const { location, rules } = directory.prepare(config && rulesOf(config), { afresh });
  directory.dropOtherLedgers();
  const books = await openBooks(location, rules, config ?? loadConfig());
  return { ...books, ask: askerOf(books), close: () => books.close().finally(() => directory.release()) };
}

// Not fetch, which gives up on an answer that takes five minutes, and holds a streamed body in memory.
async function respond(url: string, body?: AsyncIterable<Buffer> | string[]): Promise<IncomingMessage> {
  const sent = request(url, { method: body ? "POST" : "GET" });
  const [[response]] = (await Promise.all([once(sent, "response"), pipeline(body ?? [], sent)]).catch(({ message }) => {
    throw new UserError(
      `the server at ${new URL(url).origin} stopped answering (${message}). Run this again: nothing counts twice.`,
    );
  })) as [[IncomingMessage], unknown];
  if (response.statusCode === 200) return response;
  const { error } = (await json(response).catch(() => ({}))) as { error?: string };
  throw new (response.statusCode === 400 ? BadQuestionError : UserError)(
    error ?? `the server answered ${response.statusCode}; its own output has the cause`,
  );
}

const call = async <T>(...args: Parameters<typeof respond>): Promise<T> => json(await respond(...args)) as T;

async function askServer(
  dashboard: string,
  name: RequestName,
  { id, ...input }: Record<string, unknown>,
): Promise<unknown> {
  const [method, path = ""] = REQUESTS[name].route.split(" ");
  const url = dashboard + path.replace(":id", encodeURIComponent(String(id)));
  if (method === "POST") return call(url, [JSON.stringify(input)]);
  const query = new URLSearchParams(
    Object.entries(input).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]])),
  );
  return name === "export" || name === "report"
    ? { chunks: await respond(`${url}?${query}`) }
    : call(`${url}?${query}`);
}

function runningServer(dashboard: string): Destination {
  return {
    dashboard,
    ask: ((name, input) => askServer(dashboard, name, input)) as Destination["ask"],
    async importFile(source, { queue = "", onProblem } = {}) {
      const imported = await call<Imported>(`${dashboard}/api/import?${new URLSearchParams({ queue })}`, source);
      for (const problem of imported.problems) onProblem?.(problem);
      return imported;
    },
    async caughtUp() {
      // Under a steady load the backlog is never 0, so it is enough that what was waiting at first has been counted.
      const first = await call<Health>(`${dashboard}/api/health`);
      for (
        let now = first;
        now.rebuilding > 0 || (now.backlog > 0 && now.position < first.position + first.backlog);
        await setTimeout(POLL_MS)
      )
        now = await call<Health>(`${dashboard}/api/health`);
    },
    close: async () => {},
  };
}

/** With `afresh`, every stored span is counted again. */
export async function destinationFor(path: string, config: Config | undefined, afresh = false): Promise<Destination> {
  try {
    return await ownDirectory(path, config, afresh);
  } catch (error) {
    const addresses = error instanceof DirectoryInUseError ? announced(path) : undefined;
    if (!addresses) throw error;
    if (afresh) await call(`${addresses.dashboard}/api/rebuild`, config ? [JSON.stringify(config)] : []);
    return runningServer(addresses.dashboard);
  }
}
