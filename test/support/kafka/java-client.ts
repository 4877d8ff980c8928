// Kafka's own Java clients, which write what Goodput reads and read what Goodput writes. `Client.java` has the commands.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { installKafka } from "./broker";

export async function startJavaClient(url: string) {
  const child = spawn("java", [...(await installKafka()), join(import.meta.dirname, "Client.java"), url]);
  const closed = once(child, "close");
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();

  async function ask(command: string, fields = {}) {
    child.stdin.write(`${JSON.stringify({ do: command, ...fields })}\n`);
    const { value } = await answers.next();
    const { result, error } = value ? JSON.parse(value) : { result: undefined, error: log };
    if (error !== undefined) throw new Error(error);
    return result;
  }

  return {
    ask,
    /** Returns when the topic can be read, which is a moment after the controller has created it. */
    async create(topic: string, partitions = 1, config = {}) {
      await ask("create", { topic, partitions, config });
      await ask("read", { topic });
    },
    send: (topic: string, records: object[], producer = {}) => ask("send", { topic, records, producer }),
    /** Returns the committed records, in order within each partition. */
    read: (topic: string) => ask("read", { topic }),
    async stop() {
      child.kill("SIGKILL");
      await closed;
    },
  };
}
