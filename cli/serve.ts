import { resolve } from "node:path";
import { type ServeOptions, serve } from "../collector/serve";
import type { Service } from "../collector/thread";
import { BadQuestionError } from "../lib/queries/question";

import type { Addresses } from "../lib/runtime";

/** Serves until it is told to stop. `beside` starts something that runs for as long. */
export async function serveCommand(
  flags: ServeOptions,
  beside?: (addresses: Addresses) => Promise<Service<unknown>>,
): Promise<void> {
  const data = resolve(flags.data);
  if (flags.role && !flags.database)
    throw new BadQuestionError("--role needs --database: one process holds a data directory");
  const stopAsked = new Promise((stop) => process.on("SIGINT", stop).on("SIGTERM", stop).on("SIGHUP", stop));
  const { ready, stop } = await serve({ ...flags, data });
  const facts = {
    Dashboard: ready.dashboard,
    "OTLP/HTTP": ready.otlpHttp,
    "OTLP/gRPC": ready.otlpGrpc,
    Data: flags.database ? "in PostgreSQL" : data,
  };
  console.log(
    [
      "Goodput is running.",
      ...Object.entries(facts).flatMap(([name, value]) => (value ? `  ${name.padEnd(12)}${value}` : [])),
    ].join("\n"),
  );
  const companion = await beside?.(ready as Addresses);
  await stopAsked;
  await companion?.stop();
  await stop();
}
