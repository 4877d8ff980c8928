import { type Config, rulesOf } from "../lib/config/schema";
import { type Addresses, provideRuntime } from "../lib/runtime";
import { claimDirectory, openStore } from "../lib/store/sqlite/directory";
import type { AccountantOptions } from "./accountant/main";
import { announce, withdraw } from "./announcement";
import { createDashboard } from "./dashboard";
import { closeHttp, listen } from "./listen";
import type { ReceiverOptions } from "./receiver/main";
import { type Service, startThread } from "./thread";

export interface ServeOptions {
  data: string;
  host: string;
  port: number;
  otlpHttpPort: number;
  otlpGrpcPort: number;
}

/** Three threads: one receives, one accounts, and this one answers questions. */
export async function serve(options: ServeOptions, config: Config): Promise<Service<Addresses>> {
  const { data, host, port, otlpHttpPort, otlpGrpcPort } = options;
  const { location, rules, release } = claimDirectory(data, rulesOf(config));
  withdraw(data);
  const store = openStore(location);
  const [receiver, accountant, dashboard] = await Promise.all([
    startThread<Omit<Addresses, "dashboard">>("receiver", {
      location,
      config,
      host,
      otlpHttpPort,
      otlpGrpcPort,
    } satisfies ReceiverOptions),
    startThread("accountant", { location, rules } satisfies AccountantOptions),
    createDashboard(config),
  ]);

  const addresses = { dashboard: await listen(dashboard, host, port, "--port"), ...receiver.ready };
  provideRuntime({ store, config, rules, addresses });
  announce(data, addresses);
  return {
    ready: addresses,
    async stop() {
      withdraw(data);
      await Promise.all([receiver.stop(), closeHttp(dashboard)]);
      await store.close();
      await accountant.stop();
      release();
    },
  };
}
