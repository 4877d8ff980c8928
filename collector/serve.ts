import { loadConfig } from "../lib/config/load";
import { type Config, rulesOf } from "../lib/config/schema";
import { type Addresses, provideRuntime } from "../lib/runtime";
import { DataDirectory, type Location } from "../lib/store/sqlite/directory";
import { announce, withdraw } from "./announcement";
import { type Books, openBooks } from "./books";
import { createDashboard } from "./dashboard";
import type { KeeperOptions } from "./keeper/main";
import { closeHttp, listen } from "./listen";
import type { ReceiverOptions } from "./receiver/main";
import { type Service, startThread } from "./thread";

export interface ServeOptions {
  data: string;
  config?: string;
  /** The configuration, if there is no file. */
  otherwise?: object;
  host: string;
  port: number;
  otlpHttpPort: number;
  otlpGrpcPort: number;
}

type OtlpAddresses = Omit<Addresses, "dashboard">;

/** Four threads: one receives, one accounts, one keeps dead letters and alerts, and this one answers questions. */
export async function serve({
  data,
  host,
  port,
  config: file,
  otherwise,
  ...ports
}: ServeOptions): Promise<Service<Addresses>> {
  let config = loadConfig(file, otherwise);
  const directory = new DataDirectory(data);
  withdraw(data);
  const start = (
    location: Location,
    { otlpHttpPort, otlpGrpcPort }: typeof ports,
  ): Promise<[Service<OtlpAddresses>, Books]> =>
    Promise.all([
      startThread<OtlpAddresses>("receiver", {
        location,
        config,
        host,
        otlpHttpPort,
        otlpGrpcPort,
      } satisfies ReceiverOptions),
      openBooks(location, rulesOf(config), config),
    ]);

  const first = directory.prepare(rulesOf(config)).location;
  const [started, dashboard] = await Promise.all([start(first, ports), createDashboard(config)]);
  let [receiver, books] = started;
  const addresses = { dashboard: await listen(dashboard, host, port, "--port"), ...receiver.ready };
  const keep = (location: Location): Promise<Service<unknown>> =>
    startThread("keeper", { location, config, dashboard: addresses.dashboard } satisfies KeeperOptions);
  let changing: Promise<void> = Promise.resolve();

  /** The OTLP ports close for a moment, which senders retry. */
  async function switchTo(next: Config): Promise<void> {
    const portOf = (url: string): number => Number(new URL(url).port || 80);
    const old = books;
    await Promise.all([receiver.stop(), keeper.stop()]);
    config = next;
    const { location } = directory.prepare(rulesOf(next), { afresh: true });
    [receiver, books] = await start(location, {
      otlpHttpPort: portOf(addresses.otlpHttp),
      otlpGrpcPort: portOf(addresses.otlpGrpc),
    });
    provide();
    keeper = await keep(location);
    await old.close();
    directory.dropOtherLedgers();
  }
  function provide(): void {
    const { store, rules, importFile } = books;
    const rebuild = async (sent?: Config): Promise<void> => {
      const next = sent ?? loadConfig(file, otherwise);
      changing = changing.then(() => switchTo(next));
      await changing;
    };
    provideRuntime({ store, rules, config, addresses, importFile, rebuild });
  }

  provide();
  let keeper = await keep(first);
  directory.dropOtherLedgers();
  announce(data, addresses);
  return {
    ready: addresses,
    async stop() {
      withdraw(data);
      await changing;
      await Promise.all([receiver.stop(), keeper.stop(), closeHttp(dashboard)]);
      await books.close();
      directory.release();
    },
  };
}
