import { setTimeout } from "node:timers/promises";
import { ROOT_CONTEXT, SpanKind } from "@opentelemetry/api";
import amqp, { type ConsumeMessage } from "amqplib";
import { end, extractContext, injectHeaders, Telemetry } from "../demo/telemetry";
import type { DeadLetterSummary } from "../lib/dead-letters/audit/summary";
import { Product, run } from "../test/support/product";
import { Random } from "../test/support/random";
import { startRabbitMq } from "../test/support/servers";
import { type Options, peakMegabytes, perSecond, timeInMs } from "./measure";

const COUNT = 40_000;
const MESSAGES_PER_PAUSE = 500;

/** Fails 40,000 traced messages into a quorum queue, takes custody, replays them, and compares every byte. */
export async function replay({ seed }: Options): Promise<void> {
  const random = new Random(seed);
  const rabbit = await startRabbitMq();
  const connection = await amqp.connect(rabbit.url, { noDelay: true });
  const channel = await connection.createConfirmChannel();
  await channel.assertQueue("dead", { arguments: { "x-queue-type": "quorum" } });
  await channel.assertQueue("work", { deadLetterExchange: "", deadLetterRoutingKey: "dead" });
  const source = { type: "rabbitmq", url: rabbit.url, queue: "dead", replay: { maxPerSecond: 5000, canary: 20 } };
  const product = await new Product().start({ sources: { default: "complete" }, deadLetters: { sources: [source] } });
  const [shop, worker] = ["shop", "worker"].map((name) => new Telemetry(name, product.otlpHttp)) as [
    Telemetry,
    Telemetry,
  ];
  const dlq = async (...args: string[]): Promise<void> => {
    const { status, stdout, stderr } = await run(["dlq", ...args, "--data", product.data]);
    if (status !== 0) throw new Error(stdout + stderr);
  };
  const summary = (): Promise<DeadLetterSummary> => product.get("/api/dead-letters/summary");
  const about = (id: string): Record<string, string> => ({
    "messaging.destination.name": "work",
    "messaging.message.id": id,
    "operation.id": id,
  });

  const owed = new Map<string, Buffer>();
  let mended = false;
  let wrong = 0;
  const handle = (message: ConsumeMessage): void => {
    const { messageId, headers = {} } = message.properties;
    end(
      worker.start("process work", SpanKind.CONSUMER, extractContext(headers), about(messageId)),
      !mended,
      mended ? {} : { "error.type": "deadlock" },
    );
    if (mended && !(owed.get(messageId)?.equals(message.content) && owed.delete(messageId))) wrong++;
    if (mended) channel.ack(message);
    else channel.reject(message, false);
  };

  try {
    await channel.consume("work", (message) => message && handle(message));
    for (let at = 0; at < COUNT; at++) {
      const [messageId, body] = [`order-${at}`, random.bytes(4 + 4 * random.below(500))];
      const span = shop.start("send work", SpanKind.PRODUCER, ROOT_CONTEXT, about(messageId));
      channel.sendToQueue("work", body, { messageId, headers: injectHeaders(span), persistent: true });
      owed.set(messageId, body);
      end(span, false);
      if (at % MESSAGES_PER_PAUSE === 0) await channel.waitForConfirms();
    }
    while ((await channel.checkQueue("dead")).messageCount < COUNT) await setTimeout(200);
    // Until then, their last spans could still be on their way.
    await setTimeout(7000);
    mended = true;

    const takeMs = await timeInMs(() => dlq("custody", "take", "dead"));
    const { safe } = (await summary()).verdicts;
    const planMs = await timeInMs(() => dlq("plan", "--all"));
    const replayMs = await timeInMs(() => dlq("start", "1", "--wait"));
    const left = {
      open: (await summary()).depth,
      queued: (await channel.checkQueue("dead")).messageCount,
      owed: owed.size,
      wrong,
    };
    if (safe !== COUNT || Object.values(left).some(Boolean))
      throw new Error(`${safe} were safe, and this is left: ${JSON.stringify(left)}`);
    const rowOf = (ms: number): object => ({ seconds: Math.round(ms / 100) / 10, "a second": perSecond(COUNT, ms) });
    console.table({ custody: rowOf(takeMs), plan: rowOf(planMs), "replay, until all are resolved": rowOf(replayMs) });
    console.log(`all ${COUNT} arrived once, byte for byte; peak ${peakMegabytes(product)} MB`);
  } finally {
    await Promise.allSettled([connection.close(), shop.stop(), worker.stop()]);
    await Promise.all([product.stop(), rabbit.stop()]);
  }
}
