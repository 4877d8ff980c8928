// Real brokers that can be killed, and started again on the same data and port.

import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { connect } from "amqplib";
import { Queue } from "bullmq";
import { startKafkaBroker } from "../../test/support/kafka/broker";
import { freePort } from "../../test/support/servers";
import type { Program, Programs } from "./programs";

export interface TrialBroker {
  program: Program;
  url: string;
  /** The keys of the dead-letter queue in Goodput's configuration. */
  source: { type: string; queue: string; [key: string]: unknown };
  /** Returns the body of each message in the dead-letter queue, without Goodput's help. */
  readDeadLetters(): Promise<string[]>;
}

export async function startRabbitMq(programs: Programs, home: string): Promise<TrialBroker> {
  const [port, mapper, distribution] = [await freePort(), await freePort(), await freePort()];
  const erlang = { HOME: home, ERL_EPMD_PORT: String(mapper), ERL_EPMD_ADDRESS: "127.0.0.1" };
  await programs.start({ name: "epmd", command: ["epmd"], env: erlang, port: mapper });
  writeFileSync(join(home, "plugins"), "[].");
  writeFileSync(
    join(home, "rabbitmq.conf"),
    `listeners.tcp.1 = 127.0.0.1:${port}\ndistribution.listener.interface = 127.0.0.1\n`,
  );
  const program = await programs.start({
    name: "rabbitmq",
    command: ["/usr/lib/rabbitmq/bin/rabbitmq-server"],
    port,
    env: {
      ...erlang,
      RABBITMQ_NODENAME: "lab@localhost",
      RABBITMQ_DIST_PORT: String(distribution),
      RABBITMQ_CONFIG_FILE: join(home, "rabbitmq.conf"),
      RABBITMQ_CONF_ENV_FILE: join(home, "none"),
      RABBITMQ_ENABLED_PLUGINS_FILE: join(home, "plugins"),
      RABBITMQ_MNESIA_BASE: join(home, "data"),
      RABBITMQ_LOG_BASE: join(home, "log"),
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: "+sbwt none +sbwtdcpu none +sbwtdio none",
    },
  });
  const [url, queue] = [`amqp://guest:guest@127.0.0.1:${port}`, "orders.dlq"];
  return {
    program,
    url,
    source: { type: "rabbitmq", url, queue },
    async readDeadLetters() {
      const connection = await connect(url, { noDelay: true });
      const channel = await connection.createChannel();
      const bodies: string[] = [];
      for (let message = await channel.get(queue); message; message = await channel.get(queue))
        bodies.push(message.content.toString());
      await connection.close();
      return bodies;
    },
  };
}

export async function startKafka(programs: Programs): Promise<TrialBroker> {
  const { url, kill, restart, stop } = await startKafkaBroker();
  const queue = "orders-dlt";
  programs.stopLater(stop);
  return {
    program: { kill, start: restart },
    url,
    source: { type: "kafka", brokers: [url], queue },
    async readDeadLetters() {
      const { stdout } = await promisify(execFile)("kcat", ["-C", "-e", "-q", "-b", url, "-t", queue]);
      return stdout.split("\n").filter(Boolean);
    },
  };
}

export async function startRedis(programs: Programs, home: string): Promise<TrialBroker> {
  const port = await freePort();
  const [url, queue] = [`redis://127.0.0.1:${port}`, "orders"];
  const command = ["redis-server", "--bind", "127.0.0.1", "--port", String(port), "--appendonly", "yes"];
  return {
    program: await programs.start({ name: "redis", command: [...command, "--appendfsync", "always"], cwd: home, port }),
    url,
    source: { type: "bullmq", url, queue },
    async readDeadLetters() {
      const jobs = new Queue(queue, { connection: { url }, skipMetasUpdate: true });
      const failed = await jobs.getFailed().finally(() => jobs.close());
      return failed.map(({ data }) => JSON.stringify(data));
    },
  };
}
