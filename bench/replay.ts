import { setTimeout } from "node:timers/promises";
import { ROOT_CONTEXT, SpanKind } from "@opentelemetry/api";
import amqp, { type ConsumeMessage } from "amqplib";
import { endSpan, extractContext, injectHeaders, Telemetry } from "../demo/telemetry";
import type { DeadLetterSummary } from "../lib/dead-letters/audit/summary";
import { Product, run } from "../test/support/product";
import { Random } from "../test/support/random";
import { startRabbitMq } from "../test/support/servers";
import { type BenchOptions, peakMegabytes, perSecond, timeInMs } from "./measure";

const COUNT = 40_000;
const MESSAGES_PER_PAUSE = 500;

/** Dead-letters 40,000 traced messages into a quorum queue, takes custody, replays them, and compares every byte. */
export async function replay({ seed }: BenchOptions): Promise<void> {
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
  const runDlq = async (...args: string[]): Promise<void> => {
    const { status, stdout, stderr } = await run(["dlq", ...args, "--data", product.data]);
    if (status !== 0) throw new Error(stdout + stderr);
  };
  const readSummary = (): Promise<DeadLetterSummary> => product.get("/api/dead-letters/summary");
  const messageAttributes = (id: string): Record<string, string> => ({
    "messaging.destination.name": "work",
    "messaging.message.id": id,
    "operation.id": id,
  });

  const pending = new Map<string, Buffer>();
  let isConsumerFixed = false;
  let wrong = 0;
  const handle = (message: ConsumeMessage): void => {
    const { messageId, headers = {} } = message.properties;
    endSpan(
      worker.start("process work", SpanKind.CONSUMER, extractContext(headers), messageAttributes(messageId)),
      !isConsumerFixed,
      isConsumerFixed ? {} : { "error.type": "deadlock" },
    );
    if (isConsumerFixed && !(pending.get(messageId)?.equals(message.content) && pending.delete(messageId))) wrong++;
    if (isConsumerFixed) channel.ack(message);
    else channel.reject(message, false);
  };

  try {
    await channel.consume("work", (message) => message && handle(message));
    for (let at = 0; at < COUNT; at++) {
      const [messageId, body] = [`order-${at}`, random.bytes(4 + 4 * random.below(500))];
      const span = shop.start("send work", SpanKind.PRODUCER, ROOT_CONTEXT, messageAttributes(messageId));
      channel.sendToQueue("work", body, { messageId, headers: injectHeaders(span), persistent: true });
      pending.set(messageId, body);
      endSpan(span, false);
      if (at % MESSAGES_PER_PAUSE === 0) await channel.waitForConfirms();
    }
    while ((await channel.checkQueue("dead")).messageCount < COUNT) await setTimeout(200);
    // Wait until Goodput no longer expects more spans for the last messages.
    await setTimeout(7000);
    isConsumerFixed = true;

    const takeMs = await timeInMs(() => runDlq("custody", "take", "dead"));
    const { safe } = (await readSummary()).verdicts;
    const planMs = await timeInMs(() => runDlq("plan", "--all"));
    const replayMs = await timeInMs(() => runDlq("start", "1", "--wait"));
    const left = {
      open: (await readSummary()).depth,
      queued: (await channel.checkQueue("dead")).messageCount,
      pending: pending.size,
      wrong,
    };
    if (safe !== COUNT || Object.values(left).some(Boolean))
      throw new Error(`${safe} were safe, and this is left: ${JSON.stringify(left)}`);
    const toRow = (ms: number): object => ({ seconds: Math.round(ms / 100) / 10, "a second": perSecond(COUNT, ms) });
    console.table({ custody: toRow(takeMs), plan: toRow(planMs), "replay, until all are resolved": toRow(replayMs) });
    console.log(`all ${COUNT} arrived once, byte for byte; peak ${peakMegabytes(product)} MB`);
  } finally {
    await Promise.allSettled([connection.close(), shop.stop(), worker.stop()]);
    await Promise.all([product.stop(), rabbit.stop()]);
  }
}
