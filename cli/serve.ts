import { resolve } from "node:path";
import { type ServeOptions, type Serving, serve } from "../collector/serve";
import type { Service } from "../collector/thread";
import { BadQuestionError } from "../lib/queries/question";

const listed = (facts: Record<string, string | undefined>): string[] =>
  Object.entries(facts).flatMap(([name, value]) => (value ? `  ${name.padEnd(14)}${value}` : []));

function greetingOf({ addresses, security, credentials: { password, ingestToken } }: Serving, data: string): string {
  const secrets = listed({ User: password && "admin", Password: password, "Ingest token": ingestToken });
  return [
    "Goodput is running.",
    ...listed({
      Dashboard: addresses.dashboard,
      "OTLP/HTTP": addresses.otlpHttp,
      "OTLP/gRPC": addresses.otlpGrpc,
      Data: data,
    }),
    ...(secrets.length > 0
      ? ["\nThese are shown only once. `goodput user add` and `goodput token add` make more.", ...secrets]
      : []),
    ...(security.required && !security.tls
      ? ["\nThere is no TLS here, so use --tls-cert, or put a proxy that has it in front."]
      : []),
  ].join("\n");
}

/** Serves until it is told to stop. `beside` starts something that runs for as long. */
export async function serveCommand(
  flags: ServeOptions,
  beside?: (serving: Serving) => Promise<Service<unknown>>,
): Promise<void> {
  const data = resolve(flags.data);
  if (flags.role && !flags.database)
    throw new BadQuestionError("--role needs --database: one process holds a data directory");
  // A log whose reader has gone must not stop the server.
  for (const log of [process.stdout, process.stderr]) log.on("error", () => {});
  const stopAsked = new Promise((stop) => process.on("SIGINT", stop).on("SIGTERM", stop).on("SIGHUP", stop));
  const { ready, stop } = await serve({ ...flags, data });
  console.log(greetingOf(ready, flags.database ? "in PostgreSQL" : data));
  const companion = await beside?.(ready);
  await stopAsked;
  await companion?.stop();
  await stop();
}
