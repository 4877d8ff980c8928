// Real brokers that can be killed, and started again on the same data and port.

import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { connect } from "amqplib";
import { Queue } from "bullmq";
import { freePort } from "../../test/support/servers";
import { runTool } from "../harness/programs";
import { BUILD } from "../harness/system";
import { buildJavaCommand, buildProject } from "../java/jvm";
import type { Program, Programs } from "./programs";

export interface TrialBroker {
  program: Program;
  url: string;
  /** The keys of the dead-letter queue in Goodput's configuration. */
  source: { type: string; queue: string; [key: string]: unknown };
  /** Returns the body of each message in the dead-letter queue, without Goodput's help. */
  readDeadLetters(): Promise<string[]>;
}

function writeSettings(file: string, settings: Record<string, unknown>): string {
  const lines = Object.entries(settings).map(([name, value]) => `${name} = ${value}\n`);
  writeFileSync(file, lines.join(""));
  return file;
}

export async function startRabbitMq(programs: Programs, home: string): Promise<TrialBroker> {
  const [port, mapper, distribution] = [await freePort(), await freePort(), await freePort()];
  const erlang = { HOME: home, ERL_EPMD_PORT: String(mapper), ERL_EPMD_ADDRESS: "127.0.0.1" };
  await programs.start({ name: "epmd", command: ["epmd"], env: erlang, port: mapper });
  writeFileSync(join(home, "plugins"), "[].");
  const program = await programs.start({
    name: "rabbitmq",
    command: ["/usr/lib/rabbitmq/bin/rabbitmq-server"],
    port,
    env: {
      ...erlang,
      RABBITMQ_NODENAME: "lab@localhost",
      RABBITMQ_DIST_PORT: String(distribution),
      RABBITMQ_CONFIG_FILE: writeSettings(join(home, "rabbitmq.conf"), {
        "listeners.tcp.1": `127.0.0.1:${port}`,
        "distribution.listener.interface": "127.0.0.1",
      }),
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

export async function startKafka(programs: Programs, home: string): Promise<TrialBroker> {
  await buildProject("kafka", join(BUILD, "kafka"));
  const port = await freePort();
  const [url, controller, queue] = [`127.0.0.1:${port}`, `127.0.0.1:${await freePort()}`, "orders-dlt"];
  const config = writeSettings(join(home, "server.properties"), {
    "process.roles": "broker,controller",
    "node.id": 1,
    listeners: `PLAINTEXT://${url},CONTROLLER://${controller}`,
    "controller.listener.names": "CONTROLLER",
    "controller.quorum.voters": `1@${controller}`,
    "log.dirs": join(home, "data"),
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.dedupe.buffer.size": 2 ** 21,
  });
  const java = buildJavaCommand(join(BUILD, "kafka"));
  const clusterId = randomBytes(16).toString("base64url");
  await runTool([...java, "kafka.tools.StorageTool", "format", `--cluster-id=${clusterId}`, "--config", config], home);
  return {
    program: await programs.start({ name: "kafka", command: [...java, "kafka.Kafka", config], port }),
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
