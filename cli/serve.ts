import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { asksForSignIn } from "../collector/gate/security";
import { type ServeOptions, type Serving, serve } from "../collector/serve";
import type { RunningThread } from "../collector/thread";
import { loadConfig } from "../lib/config/load";
import { type Config, countingRules } from "../lib/config/schema";
import { formatBytes, formatDuration } from "../lib/format";
import { BadRequestError } from "../lib/queries/core/parameters";

const formatFacts = (facts: Record<string, string | undefined>): string[] =>
  Object.entries(facts).flatMap(([name, value]) => (value ? `  ${name.padEnd(14)}${value}` : []));

/**
 * Describes the settings that a start without `--config` took from the store. Returns no lines if all are the defaults.
 */
function describeRememberedSettings(config: Config): string[] {
  const defaults = loadConfig();
  const { spans, totals, size } = config.retention;
  const lines = [
    !isDeepStrictEqual(config.retention, defaults.retention) &&
      `Spans are kept for ${formatDuration(spans)}${size ? ` or up to ${formatBytes(size)}` : ""}, and totals for ${formatDuration(totals)} after that.`,
    !isDeepStrictEqual(countingRules(config), countingRules(defaults)) &&
      "Its counting rules are the ones that it was last given.",
    asksForSignIn(config) && "People must sign in, and senders need a token.",
    config.deadLetters.payloads === "omitted" && "The payloads of dead letters are omitted.",
  ].flatMap((line) => (line ? `  ${line}` : []));
  return lines.length > 0
    ? [
        "\nThere is no --config, so the store keeps the retention, the counting rules and the other settings that it remembers.",
        ...lines,
      ]
    : [];
}

function formatGreeting(
  { addresses, security, credentials, config }: Serving,
  data: string,
  hasConfigFile: boolean,
): string {
  const { password, ingestToken } = credentials;
  const secrets = formatFacts({ User: password && "admin", Password: password, "Ingest token": ingestToken });
  return [
    "Goodput is running.",
    ...formatFacts({
      Dashboard: addresses.dashboard,
      "OTLP/HTTP": addresses.otlpHttp,
      "OTLP/gRPC": addresses.otlpGrpc,
      Data: data,
    }),
    ...(hasConfigFile ? [] : describeRememberedSettings(config)),
    ...(secrets.length > 0
      ? ["\nThese are shown only once. `goodput user add` and `goodput token add` make more.", ...secrets]
      : []),
    ...(security.required && !security.tls
      ? ["\nThere is no TLS here, so use --tls-cert, or put a proxy that has it in front."]
      : []),
  ].join("\n");
}

/**
 * Serves until the process gets a signal to stop. `startCompanion` starts a thread that runs for as long as the server.
 */
export async function serveCommand(
  flags: ServeOptions,
  startCompanion?: (serving: Serving) => Promise<RunningThread<unknown>>,
): Promise<void> {
  const data = resolve(flags.data);
  if (flags.role && !flags.database)
    throw new BadRequestError("--role needs --database: one process holds a data directory");
  // Ignore write errors, so that the server keeps running when the reader of its log has closed the pipe.
  for (const log of [process.stdout, process.stderr]) log.on("error", () => {});
  const stopRequested = new Promise((stop) => process.on("SIGINT", stop).on("SIGTERM", stop).on("SIGHUP", stop));
  const { ready, stop } = await serve({ ...flags, data });
  console.log(formatGreeting(ready, flags.database ? "in PostgreSQL" : data, flags.config !== undefined));
  const companion = await startCompanion?.(ready);
  await stopRequested;
  await companion?.stop();
  await stop();
}
