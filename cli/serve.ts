import { resolve } from "node:path";
import { type ServeOptions, serve } from "../collector/serve";
import type { Service } from "../collector/thread";

import type { Addresses } from "../lib/runtime";

/** Serves until it is told to stop. `beside` starts something that runs for as long. */
export async function serveCommand(
  flags: ServeOptions,
  beside?: (addresses: Addresses) => Promise<Service<unknown>>,
): Promise<void> {
  const data = resolve(flags.data);
  const stopAsked = new Promise((stop) => process.on("SIGINT", stop).on("SIGTERM", stop).on("SIGHUP", stop));
  const { ready, stop } = await serve({ ...flags, data });
  console.log(`Goodput is running.
  Dashboard   ${ready.dashboard}
  OTLP/HTTP   ${ready.otlpHttp}
  OTLP/gRPC   ${ready.otlpGrpc}
  Data        ${data}`);
  const companion = await beside?.(ready);
  await stopAsked;
  await companion?.stop();
  await stop();
}
