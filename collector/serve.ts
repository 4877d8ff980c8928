import { createFirstCredentials, type FirstCredentials } from "../lib/access/first-run";
import { listDestinations } from "../lib/config/forward";
import { loadConfig } from "../lib/config/load";
import type { Config } from "../lib/config/schema";
import { isUnavailable, toErrorMessage, UserError } from "../lib/errors";
import type { Addresses } from "../lib/runtime";
import { claimStore, type Location, openStore, type StoreAddress } from "../lib/store/open";
import type { AccountantOptions } from "./accountant/main";
import { removeAnnouncement, writeAnnouncement } from "./announcement";
import { type Configured, configure, recallConfig } from "./configure";
import { createDashboardHandler } from "./dashboard";
import type { ForwarderOptions } from "./forwarder/main";
import {
  asksForSignIn,
  createServerWithTls,
  resolveSecurity,
  type Security,
  type SecurityFlags,
  urlScheme,
} from "./gate/security";
import { closeHttp, formatAuthority, listen } from "./listen";
import { QueryProcess } from "./query-process/query-process";
import type { ReceiverOptions } from "./receiver/main";
import { type ProcessRole, ROLES } from "./roles";
import type { SchedulerOptions } from "./scheduler/main";
import { repeatUntilStopped } from "./sleep";
import { type RunningThread, startThread } from "./thread";

export interface ServeOptions extends StoreAddress, SecurityFlags {
  config?: string;
  /** This configuration is used if there is no file. */
  otherwise?: object;
  role?: readonly ProcessRole[];
  port: number;
  otlpHttpPort: number;
  otlpGrpcPort: number;
}

export interface Serving {
  addresses: Partial<Addresses>;
  security: Security;
  credentials: FirstCredentials;
  /** The configuration that the server started with. */
  config: Config;
}

// An upload of several gigabytes takes longer than Node allows a request by default.
const NO_REQUEST_TIMEOUT = { requestTimeout: 0 };
const LEDGER_CHECK_MS = 1000;

const parsePort = (url: string | undefined, otherwise: number): number =>
  url ? Number(new URL(url).port || 80) : otherwise;

/**
 * Starts a server. The receiver, the accountant, the scheduler and the forwarder each run in a thread. The dashboard's queries run in
 * a second process.
 */
export async function serve(options: ServeOptions): Promise<RunningThread<Serving>> {
  const { data, database, host, port, config: file, otherwise, role: roles = ROLES } = options;
  let config = loadConfig(file, otherwise);
  const security = resolveSecurity(options, config);
  const handle = await claimStore(options);
  if (!database) removeAnnouncement(data);
  const addresses: Partial<Addresses> = {};
  const formatUrl = (listenPort: number): string => `${urlScheme(security)}://${formatAuthority(host, listenPort)}`;
  const listAddresses = (): Addresses => ({
    dashboard: formatUrl(port),
    otlpHttp: formatUrl(options.otlpHttpPort),
    otlpGrpc: formatUrl(options.otlpGrpcPort),
    ...addresses,
  });
  const ifRole = async <T>(role: ProcessRole, start: () => Promise<T>): Promise<T | undefined> =>
    roles.includes(role) ? start() : undefined;

  /** Without a configuration to apply, the store keeps its current rules and retention. */
  const prepare = async (newConfig: Config | undefined, afresh: boolean): Promise<Configured> =>
    newConfig ? configure(handle, newConfig, afresh) : recallConfig(await handle.prepare(undefined, afresh), config);

  async function open(location: Location) {
    const ports = {
      otlpHttpPort: parsePort(addresses.otlpHttp, options.otlpHttpPort),
      otlpGrpcPort: parsePort(addresses.otlpGrpc, options.otlpGrpcPort),
    };
    const startedAt = Date.now();
    const [store, receiver, accountant, forwarder] = await Promise.all([
      openStore(location),
      ifRole("collector", () =>
        startThread<Partial<Addresses>>("receiver", {
          location,
          config,
          security,
          host,
          ...ports,
        } satisfies ReceiverOptions),
      ),
      ifRole("accountant", () =>
        startThread("accountant", { location, standIn: false, removes: true } satisfies AccountantOptions),
      ),
      listDestinations(config, "traces").length === 0
        ? undefined
        : ifRole("accountant", () =>
            startThread("forwarder", { location, config, startedAt } satisfies ForwarderOptions),
          ),
    ]);
    Object.assign(addresses, receiver?.ready);
    return { location, store, receiver, accountant, forwarder };
  }

  async function rebuild(sent?: Config): Promise<void> {
    const next = sent ?? (file ? loadConfig(file) : undefined);
    if (next && asksForSignIn(next) && !security.required)
      throw new UserError("this configuration needs a sign-in, which takes a restart");
    await switchLedger(() => prepare(next, true));
  }

  /** Starts the scheduler and the dashboard's queries. Call this once every address is known. */
  async function startServices(): Promise<RunningThread<unknown> | undefined> {
    const { location, store } = running;
    store.faults.onNote = (cause) => queries?.noteFault(cause);
    const [started] = await Promise.all([
      ifRole("accountant", () =>
        startThread("scheduler", { location, config, dashboard: listAddresses().dashboard } satisfies SchedulerOptions),
      ),
      queries?.open({ location, config, addresses: listAddresses() }),
    ]);
    return started;
  }

  /** Switches to the ledger that `next` prepares. The OTLP ports close for a moment, and senders retry. */
  function switchLedger(next: () => Promise<Configured>): Promise<void> {
    const switched = switching.then(async () => {
      const old = running;
      await Promise.all([old.accountant?.stop(), old.forwarder?.stop(), scheduler?.stop()]);
      const prepared = next();
      const { location, config: changedTo } = await prepared.catch(() => ({ location: old.location, config }));
      config = changedTo;
      await old.receiver?.stop();
      running = await open(location);
      scheduler = await startServices();
      await old.store.close();
      await prepared;
      await handle.dropOtherLedgers();
    });
    switching = switched.catch(() => {});
    return switched;
  }

  const first = await prepare(file ? config : undefined, false);
  config = first.config;
  security.required ||= asksForSignIn(config);
  let [running, queries] = await Promise.all([
    open(first.location),
    ifRole("dashboard", () => QueryProcess.start(rebuild)),
  ]);
  const pages = queries && createDashboardHandler(config, security, queries, () => ({ store: running.store, config }));
  const dashboard = pages && createServerWithTls(security, NO_REQUEST_TIMEOUT, pages);
  if (dashboard) addresses.dashboard = await listen(dashboard, host, port, "--port");
  let switching: Promise<void> = Promise.resolve();
  let scheduler = await startServices();
  await handle.dropOtherLedgers();
  // Commands get a plain HTTP port of their own if the dashboard's port uses TLS, or might not be on loopback.
  const control =
    pages && !database && (security.tls || security.required)
      ? createServerWithTls({ tls: undefined }, NO_REQUEST_TIMEOUT, pages)
      : undefined;
  const url = control ? await listen(control, "127.0.0.1", 0, "--host") : listAddresses().dashboard;
  if (!database) writeAnnouncement(data, { ...listAddresses(), control: { url, token: security.ownerToken } });
  const credentials = security.required
    ? await createFirstCredentials(running.store, config.access.oidc !== undefined, Date.now())
    : {};

  const stopping = new AbortController();
  const follow = async (): Promise<void> => {
    await switching;
    // Another process has begun a new ledger.
    if (!(await running.store.isCurrent()) && !stopping.signal.aborted)
      await switchLedger(() => prepare(undefined, false));
  };
  const following =
    database &&
    repeatUntilStopped(LEDGER_CHECK_MS, stopping.signal, follow, (error) => {
      if (isUnavailable(error)) return;
      console.error("goodput:", toErrorMessage(error));
      process.exit(1);
    });

  return {
    ready: { addresses, security, credentials, config },
    async stop() {
      if (!database) removeAnnouncement(data);
      stopping.abort();
      await Promise.all([following, switching]);
      await Promise.all([
        running.receiver?.stop(),
        running.forwarder?.stop(),
        scheduler?.stop(),
        ...[dashboard, control].map((server) => server && closeHttp(server)),
      ]);
      await queries?.stop();
      await running.store.close();
      await running.accountant?.stop();
      await handle.release();
    },
  };
}
