import { resolve } from "node:path";
import { type ServeOptions, serve } from "../collector/serve";
import { loadConfig } from "../lib/config/load";

export async function serveCommand(options: ServeOptions & { config?: string }): Promise<void> {
  const data = resolve(options.data);
  const stopAsked = new Promise((stop) => process.on("SIGINT", stop).on("SIGTERM", stop));
  const { ready, stop } = await serve({ ...options, data }, loadConfig(options.config));
  console.log(`Goodput is running.
  Dashboard   ${ready.dashboard}
  OTLP/HTTP   ${ready.otlpHttp}
  OTLP/gRPC   ${ready.otlpGrpc}
  Data        ${data}`);
  await stopAsked;
  await stop();
}
