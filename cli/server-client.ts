// An HTTP client for the server that holds a data directory. Commands use it when they cannot open the store
// themselves.
import { once } from "node:events";
import { type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Announcement } from "../collector/announcement";
import { UserError } from "../lib/errors";
import { BadRequestError } from "../lib/queries/core/parameters";
import { REQUESTS, type RequestName } from "../lib/requests";
import type { Imported } from "../lib/runtime";
import type { Destination } from "./destination-interface";

type ServerControl = Announcement["control"];

// This uses node:http because fetch gives up on an answer after five minutes, and holds a streamed body in memory.
async function sendRequest(
  { url, token }: ServerControl,
  path: string,
  body?: AsyncIterable<Buffer> | string[],
): Promise<IncomingMessage> {
  const outgoing = request(url + path, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Bearer ${token}` },
  });
  const [[response]] = (await Promise.all([once(outgoing, "response"), pipeline(body ?? [], outgoing)]).catch(
    ({ message }) => {
      throw new UserError(`the server at ${url} stopped answering (${message}). Run this again: nothing counts twice.`);
    },
  )) as [[IncomingMessage], unknown];
  if (response.statusCode === 200) return response;
  const { error } = (await json(response).catch(() => ({}))) as { error?: string };
  throw new (response.statusCode === 400 ? BadRequestError : UserError)(
    error ?? `the server answered ${response.statusCode}; its own output has the cause`,
  );
}

export const callServer = async <T>(...args: Parameters<typeof sendRequest>): Promise<T> =>
  json(await sendRequest(...args)) as T;

async function askServer(
  control: ServerControl,
  name: RequestName,
  { id, ...input }: Record<string, unknown>,
): Promise<unknown> {
  const [method, path = ""] = REQUESTS[name].route.split(" ");
  const url = path.replace(":id", encodeURIComponent(String(id)));
  if (method === "POST") return callServer(control, url, [JSON.stringify(input)]);
  const query = new URLSearchParams(
    Object.entries(input).flatMap(([key, value]) => (value === undefined ? [] : [[key, String(value)]])),
  );
  return name === "export" || name === "report"
    ? { chunks: await sendRequest(control, `${url}?${query}`) }
    : callServer(control, `${url}?${query}`);
}

export function connectToServer({ dashboard, control }: Announcement): Destination {
  return {
    dashboard,
    ask: ((name, input) => askServer(control, name, input)) as Destination["ask"],
    async importFile(source, { queue = "", onProblem } = {}) {
      const imported = await callServer<Imported>(control, `/api/import?${new URLSearchParams({ queue })}`, source);
      for (const problem of imported.problems) onProblem?.(problem);
      return imported;
    },
    async caughtUp() {
      for (let done = false; !done; )
        done = (await callServer<{ caughtUp: boolean }>(control, "/api/health?wait=1")).caughtUp;
    },
    hasScheduler: async () => true,
    close: async () => {},
  };
}
