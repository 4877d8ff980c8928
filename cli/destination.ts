import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout } from "node:timers/promises";
import { announced, withdraw } from "../collector/announcement";
import { type Books, openBooks } from "../collector/books";
import { type Config, rulesOf } from "../lib/config/schema";
import { UserError } from "../lib/errors";
import type { Health } from "../lib/queries/health";
import type { Imported } from "../lib/runtime";
import { DataDirectory, DirectoryInUseError } from "../lib/store/sqlite/directory";

const POLL_MS = 100;

/** Where a command does its work: a data directory of its own, or the server that holds one. */
export interface Destination extends Pick<Books, "importFile" | "caughtUp" | "close"> {
  dashboard?: string;
}

/** Without a configuration, the directory's rules stay as they were. */
export async function ownDirectory(path: string, config: Config | undefined, afresh = false): Promise<Books> {
  const directory = new DataDirectory(path);
  withdraw(path);
  const { location, rules } = directory.prepare(config && rulesOf(config), { afresh });
  directory.dropOtherLedgers();
  const books = await openBooks(location, rules);
  return { ...books, close: () => books.close().finally(() => directory.release()) };
}

// Not fetch, which gives up on an answer that takes five minutes, and holds a streamed body in memory.
async function call<T>(url: string, body?: AsyncIterable<Buffer> | string[]): Promise<T> {
  const sent = request(url, { method: body ? "POST" : "GET" });
  const [[response]] = (await Promise.all([once(sent, "response"), pipeline(body ?? [], sent)]).catch(({ message }) => {
    throw new UserError(
      `the server at ${new URL(url).origin} stopped answering (${message}). Run this again: no span counts twice.`,
    );
  })) as [[IncomingMessage], unknown];
  const answer = (await json(response).catch(() => ({}))) as T & { error?: string };
  if (response.statusCode !== 200)
    throw new UserError(answer.error ?? `the server answered ${response.statusCode}; its own output has the cause`);
  return answer;
}

function runningServer(dashboard: string): Destination {
  return {
    dashboard,
    async importFile(source, onProblem) {
      const imported = await call<Imported>(`${dashboard}/api/import`, source);
      for (const problem of imported.problems) onProblem?.(problem);
      return imported;
    },
    async caughtUp() {
      while ((await call<Health>(`${dashboard}/api/health`)).rebuilding > 0) await setTimeout(POLL_MS);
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
