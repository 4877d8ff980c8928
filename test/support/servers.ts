// Starts real brokers, and stand-ins for them, on loopback. Each start function returns a way to stop the server.
import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { scratchDirectory } from "./product";

export interface Server {
  url: string;
  stop(): Promise<void>;
}

// Debian's rabbitmq-server on the PATH is a wrapper that runs only as root or as its own user.
const RABBITMQ =
  process.env.RABBITMQ_SERVER ?? ["/usr/lib/rabbitmq/bin/rabbitmq-server"].find(existsSync) ?? "rabbitmq-server";

/** Whether to skip the tests that need this program. In CI nothing is skipped, so a missing program fails its tests. */
export const lacksProgram = (program: string): boolean =>
  !process.env.CI &&
  spawnSync("sh", ["-c", `command -v ${program === "rabbitmq-server" ? RABBITMQ : program}`]).status !== 0;

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export async function waitUntilListening(port: number, child: ChildProcess): Promise<void> {
  for (; child.exitCode === null; await setTimeout(100)) {
    const socket = connect(port, "127.0.0.1");
    const open = await once(socket, "connect").catch(() => false);
    socket.destroy();
    if (open) return;
  }
  throw new Error(`${child.spawnfile} exited with ${child.exitCode}`);
}

/**
 * Starts a program in a process group of its own, because some programs are scripts that start the real server. Returns
 * a function that stops the group.
 */
async function start(program: string, args: string[], port: number, env = {}): Promise<() => Promise<void>> {
  const child = spawn(program, args, { env: { ...process.env, ...env }, detached: true, stdio: "ignore" });
  await once(child, "spawn");
  const kill = (): void =>
    void (child.exitCode === null && child.signalCode === null && process.kill(-(child.pid as number), "SIGKILL"));
  process.once("exit", kill);
  await waitUntilListening(port, child);
  return async () => {
    kill();
    if (child.exitCode === null && child.signalCode === null) await once(child, "exit");
  };
}

export async function startRedis(): Promise<Server> {
  const port = await freePort();
  const stop = await start("redis-server", ["--bind", "127.0.0.1", "--port", String(port), "--save", ""], port);
  return { url: `redis://127.0.0.1:${port}`, stop };
}

type Permissions = Record<"configure" | "write" | "read", string>;

export const RABBITMQ_PASSWORD = "s3cret-of-the-broker";

/** Creates the user "shop" and one user for each key of `permissions`. All users have the same password. */
export async function startRabbitMq(permissions: Record<string, Permissions> = {}): Promise<Server> {
  const home = scratchDirectory();
  const [port, mapper, distribution] = [await freePort(), await freePort(), await freePort()];
  const settings = {
    "listeners.tcp.1": `127.0.0.1:${port}`,
    load_definitions: join(home, "definitions.json"),
    "distribution.listener.interface": "127.0.0.1",
  };
  writeFileSync(
    join(home, "rabbitmq.conf"),
    Object.entries(settings)
      .map(([name, value]) => `${name} = ${value}\n`)
      .join(""),
  );
  const users = Object.entries({ shop: { configure: ".*", write: ".*", read: ".*" }, ...permissions });
  writeFileSync(
    settings.load_definitions,
    JSON.stringify({
      vhosts: [{ name: "/" }],
      users: users.map(([name]) => ({ name, password: RABBITMQ_PASSWORD, tags: "" })),
      permissions: users.map(([user, allowed]) => ({ user, vhost: "/", ...allowed })),
    }),
  );
  writeFileSync(join(home, "plugins"), "[].");
  // A RabbitMQ from conda-forge has its own Erlang beside it.
  const PATH = [process.env.RABBITMQ_SERVER && dirname(RABBITMQ), process.env.PATH].filter(Boolean).join(delimiter);
  const erlang = { PATH, HOME: home, ERL_EPMD_PORT: String(mapper), ERL_EPMD_ADDRESS: "127.0.0.1" };
  // Start epmd here, because Erlang would otherwise start it as a daemon that outlives the test.
  const stopMapper = await start("epmd", [], mapper, erlang);
  const stopBroker = await start(RABBITMQ, [], port, {
    ...erlang,
    RABBITMQ_NODENAME: "goodput-test@localhost",
    RABBITMQ_DIST_PORT: String(distribution),
    RABBITMQ_CONFIG_FILE: join(home, "rabbitmq.conf"),
    RABBITMQ_CONF_ENV_FILE: join(home, "none"),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(home, "plugins"),
    RABBITMQ_MNESIA_BASE: join(home, "data"),
    RABBITMQ_LOG_BASE: join(home, "log"),
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: "+sbwt none +sbwtdcpu none +sbwtdio none",
  });
  return {
    url: `amqp://shop:${RABBITMQ_PASSWORD}@127.0.0.1:${port}`,
    async stop() {
      await stopBroker();
      await stopMapper();
      rmSync(home, { recursive: true, force: true });
    },
  };
}

/** Starts Prometheus or Alertmanager, with a directory of its own. */
async function startConfigured(
  program: string,
  config: object,
  buildFlags: (home: string) => string[],
): Promise<Server> {
  const [home, port] = [scratchDirectory(), await freePort()];
  writeFileSync(join(home, "config.yml"), JSON.stringify(config));
  const stop = await start(
    program,
    [`--config.file=${home}/config.yml`, `--web.listen-address=127.0.0.1:${port}`, ...buildFlags(home)],
    port,
  );
  return {
    url: `http://127.0.0.1:${port}`,
    stop: () => stop().then(() => rmSync(home, { recursive: true, force: true })),
  };
}

export const startPrometheus = (target: string): Promise<Server> =>
  startConfigured(
    "prometheus",
    {
      global: { scrape_interval: "1s" },
      scrape_configs: [{ job_name: "goodput", static_configs: [{ targets: [target] }] }],
    },
    (home) => [`--storage.tsdb.path=${home}/data`],
  );

export const startAlertmanager = (): Promise<Server> =>
  startConfigured(
    "prometheus-alertmanager",
    { route: { receiver: "nobody" }, receivers: [{ name: "nobody" }] },
    (home) => [`--storage.path=${home}/data`, "--cluster.listen-address="],
  );
