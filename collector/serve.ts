import { createFirstCredentials, type FirstCredentials } from "../lib/access/first-run";
import { loadConfig } from "../lib/config/load";
import type { Config } from "../lib/config/schema";
import { isUnavailable, messageOf, UserError } from "../lib/errors";
import type { Addresses } from "../lib/runtime";
import { claimStore, type Location, openStore, type StoreAddress } from "../lib/store/open";
import type { AccountantOptions } from "./accountant/main";
import { announce, withdraw } from "./announcement";
import { type Configured, configure, recallConfig } from "./configure";
import { createDashboardHandler } from "./dashboard";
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
  /** The configuration, if there is no file. */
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
  /** What it started with. */
  config: Config;
}

// An upload of several gigabytes takes longer than Node allows a request by default.
const PATIENT = { requestTimeout: 0 };
const FOLLOW_MS = 1000;

const portOf = (url: string | undefined, otherwise: number): number =>
  url ? Number(new URL(url).port || 80) : otherwise;

/** One thread receives, one accounts, one keeps dead letters and alerts, and a second process answers questions. */
export async function serve(options: ServeOptions): Promise<RunningThread<Serving>> {
  const { data, database, host, port, config: file, otherwise, role: roles = ROLES } = options;
  let config = loadConfig(file, otherwise);
  const security = resolveSecurity(options, config);
  const place = await claimStore(options);
  if (!database) withdraw(data);
  const addresses: Partial<Addresses> = {};
  const expected = (own: number): string => `${urlScheme(security)}://${formatAuthority(host, own)}`;
  const all = (): Addresses => ({
    dashboard: expected(port),
    otlpHttp: expected(options.otlpHttpPort),
    otlpGrpc: expected(options.otlpGrpcPort),
    ...addresses,
  });
  const as = async <T>(role: ProcessRole, start: () => Promise<T>): Promise<T | undefined> =>
    roles.includes(role) ? start() : undefined;

  /** With no configuration to apply, the store keeps the rules and the retention that it has. */
  const prepare = async (given: Config | undefined, afresh: boolean): Promise<Configured> =>
    given ? configure(place, given, afresh) : recallConfig(await place.prepare(undefined, afresh), config);

  async function open(location: Location) {
    const ports = {
      otlpHttpPort: portOf(addresses.otlpHttp, options.otlpHttpPort),
      otlpGrpcPort: portOf(addresses.otlpGrpc, options.otlpGrpcPort),
    };
    const [store, receiver, accountant] = await Promise.all([
      openStore(location),
      as("collector", () =>
        startThread<Partial<Addresses>>("receiver", {
          location,
          config,
          security,
          host,
          ...ports,
        } satisfies ReceiverOptions),
      ),
      as("accountant", () =>
        startThread("accountant", { location, standIn: false, removes: true } satisfies AccountantOptions),
      ),
    ]);
    Object.assign(addresses, receiver?.ready);
    return { location, store, receiver, accountant };
  }

  async function rebuild(sent?: Config): Promise<void> {
    const next = sent ?? (file ? loadConfig(file) : undefined);
    if (next && asksForSignIn(next) && !security.required)
      throw new UserError("this configuration needs a sign-in, which takes a restart");
    await change(() => prepare(next, true));
  }

  /** Once every address is known. */
  async function begin(): Promise<RunningThread<unknown> | undefined> {
    const { location, store } = running;
    store.faults.onNote = (cause) => queries?.noteFault(cause);
    const [started] = await Promise.all([
      as("accountant", () =>
        startThread("scheduler", { location, config, dashboard: all().dashboard } satisfies SchedulerOptions),
      ),
      queries?.open({ location, config, addresses: all() }),
    ]);
    return started;
  }

  /** Moves to the ledger that `next` prepares. The OTLP ports close for a moment, which senders retry. */
  function change(next: () => Promise<Configured>): Promise<void> {
    const changed = changing.then(async () => {
      const old = running;
      await Promise.all([old.accountant?.stop(), scheduler?.stop()]);
      const prepared = next();
      const { location, config: changedTo } = await prepared.catch(() => ({ location: old.location, config }));
      config = changedTo;
      await old.receiver?.stop();
      running = await open(location);
      scheduler = await begin();
      await old.store.close();
      await prepared;
      await place.dropOtherLedgers();
    });
    changing = changed.catch(() => {});
    return changed;
  }

  const first = await prepare(file ? config : undefined, false);
  config = first.config;
  security.required ||= asksForSignIn(config);
  let [running, queries] = await Promise.all([
    open(first.location),
    as("dashboard", () => QueryProcess.start(rebuild)),
  ]);
  const pages = queries && createDashboardHandler(config, security, queries, () => ({ store: running.store, config }));
  const dashboard = pages && createServerWithTls(security, PATIENT, pages);
  if (dashboard) addresses.dashboard = await listen(dashboard, host, port, "--port");
  let changing: Promise<void> = Promise.resolve();
  let scheduler = await begin();
  await place.dropOtherLedgers();
  // Commands have a plain port of their own when the dashboard's has a certificate, or may not be on loopback.
  const control =
    pages && !database && (security.tls || security.required)
      ? createServerWithTls({ tls: undefined }, PATIENT, pages)
      : undefined;
  const url = control ? await listen(control, "127.0.0.1", 0, "--host") : all().dashboard;
  if (!database) announce(data, { ...all(), control: { url, token: security.ownerToken } });
  const credentials = security.required
    ? await createFirstCredentials(running.store, config.access.oidc !== undefined, Date.now())
    : {};

  const stopping = new AbortController();
  const follow = async (): Promise<void> => {
    await changing;
    // Another process has begun a new ledger.
    if (!(await running.store.isCurrent()) && !stopping.signal.aborted) await change(() => prepare(undefined, false));
  };
  const following =
    database &&
    repeatUntilStopped(FOLLOW_MS, stopping.signal, follow, (error) => {
      if (isUnavailable(error)) return;
      console.error("goodput:", messageOf(error));
      process.exit(1);
    });

  return {
    ready: { addresses, security, credentials, config },
    async stop() {
      if (!database) withdraw(data);
      stopping.abort();
      await Promise.all([following, changing]);
      await Promise.all([
        running.receiver?.stop(),
        scheduler?.stop(),
        ...[dashboard, control].map((server) => server && closeHttp(server)),
      ]);
      await queries?.stop();
      await running.store.close();
      await running.accountant?.stop();
      await place.release();
    },
  };
}
