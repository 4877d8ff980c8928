// A real Kafka broker on loopback: one node in KRaft mode, from the jars on Maven Central.

import { randomBytes } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../../lib/package-root";
import { scratchDirectory } from "../../test/support/product";
import { freePort, type Server } from "../../test/support/servers";
import { runTool, startService } from "../harness/programs";
import { buildJavaCommand, buildProject } from "./jvm";

const INSTALLED = join(PACKAGE_ROOT, "lab", "build", "kafka");

/** Installs the broker and starts it. It needs Java 17 and Maven. The `url` is the broker's host and port. */
export async function startKafkaBroker(): Promise<Server> {
  await buildProject("kafka", INSTALLED);
  const [home, port] = [scratchDirectory(), await freePort()];
  const [broker, controller] = [`127.0.0.1:${port}`, `127.0.0.1:${await freePort()}`];
  const settings = {
    "process.roles": "broker,controller",
    "node.id": 1,
    listeners: `PLAINTEXT://${broker},CONTROLLER://${controller}`,
    "controller.listener.names": "CONTROLLER",
    "controller.quorum.voters": `1@${controller}`,
    "log.dirs": join(home, "data"),
    "offsets.topic.num.partitions": 1,
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "group.initial.rebalance.delay.ms": 0,
    // The default buffer would take a third of the heap.
    "log.cleaner.dedupe.buffer.size": 2 ** 21,
  };
  const config = join(home, "server.properties");
  writeFileSync(
    config,
    Object.entries(settings)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(""),
  );
  const java = buildJavaCommand(INSTALLED);
  const clusterId = randomBytes(16).toString("base64url");
  await runTool([...java, "kafka.tools.StorageTool", "format", `--cluster-id=${clusterId}`, "--config", config], home);
  const { kill } = await startService({ name: "kafka", command: [...java, "kafka.Kafka", config], port }, "", () => {});
  return { url: broker, stop: () => kill().then(() => rmSync(home, { recursive: true, force: true })) };
}
