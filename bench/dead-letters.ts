import { appendFileSync } from "node:fs";
import { join } from "node:path";
import type { DeadLetterList } from "../lib/dead-letters/audit/list";
import type { DeadLetterSummary } from "../lib/dead-letters/audit/summary";
import { run } from "../test/support/product";
import { Random } from "../test/support/random";
import {
  type BenchOptions,
  directoryBytes,
  peakMegabytes,
  percentile,
  perSecond,
  timeInMs,
  withProduct,
} from "./measure";

const MONTH_MS = 30 * 86_400_000;
const QUEUES = 5;
const REASONS = [
  "Gateway timed out after N ms",
  "Customer N not found",
  "deadlock detected on transaction N",
  "connect ECONNREFUSED 10.0.0.N",
];
const SUBSYSTEMS = ["billing", "stock", "mail", "tax", "fraud"];
const ROUNDS = 20;

/** Makes a dead letter in the form that RabbitMQ's management API returns. */
function makeMessage(random: Random, at: number): object {
  const order = random.below(1e9);
  const payload = JSON.stringify({
    orderId: `ord_${order}`,
    amountCents: random.below(99_999),
    customer: { email: `c${order}@example.com` },
    card: "4111111111111111",
  });
  const queue = `work${random.below(QUEUES)}`;
  const headers = {
    "x-death": [
      { count: 1, exchange: "shop", queue, reason: "rejected", "routing-keys": [queue], time: Math.floor(at / 1000) },
    ],
    "x-exception-message": `${random.pick(SUBSYSTEMS)}: ${random.pick(REASONS).replace("N", String(order))}`,
    traceparent: `00-${random.bytes(16).toString("hex")}-${random.bytes(8).toString("hex")}-01`,
  };
  const properties = { message_id: random.bytes(16).toString("hex"), headers };
  return {
    payload_bytes: payload.length,
    exchange: `${queue}.dlx`,
    routing_key: queue,
    properties,
    payload,
    payload_encoding: "string",
  };
}

/** Imports `spans` dead letters from the last month into a running server, then times its pages. */
export async function deadLetters({ spans: count, seed }: BenchOptions): Promise<void> {
  const random = new Random(seed);
  const now = Date.now();
  await withProduct(async (product) => {
    const file = join(product.scratch, "export.json");
    for (let from = 0; from < count; from += 10_000) {
      const batch = Array.from({ length: Math.min(10_000, count - from) }, (_, at) =>
        makeMessage(random, now - MONTH_MS * (1 - (from + at) / count)),
      );
      appendFileSync(file, `${JSON.stringify(batch)}\n`);
    }
    for (const name of ["import", "import again"]) {
      const ms = await timeInMs(() => run(["import", "--data", product.data, file]));
      console.log(`${name}: ${perSecond(count, ms)} a second`);
    }
    const { depth, causes } = await product.get<DeadLetterSummary>("/api/dead-letters/summary");
    if (depth !== count) throw new Error(`${depth} are open, but ${count} were imported`);
    const {
      deadLetters: [first],
    } = await product.get<DeadLetterList>("/api/dead-letters");

    const paths: Record<string, () => string> = {
      summary: () => "/api/dead-letters/summary",
      "list, by cause": () => `/api/dead-letters?cause=${random.pick(causes).id}`,
      "list, a filter that nothing meets": () => "/api/dead-letters?owner=nobody",
      "list, by message id": () => `/api/dead-letters?messageId=${first?.messageId}`,
      "the page": () => "/dead-letters",
      "the page, one queue": () => `/dead-letters?queue=work${random.below(QUEUES)}.dlx`,
      "the page, a filter that nothing meets": () => "/dead-letters?owner=nobody",
      "one dead letter's page": () => `/dead-letters/${1 + random.below(count)}`,
    };
    const rows: Record<string, object> = {};
    for (const [name, buildPath] of Object.entries(paths)) {
      const times: number[] = [];
      for (let round = 0; round <= ROUNDS; round++)
        times.push(await timeInMs(async () => (await fetch(product.dashboard + buildPath())).text()));
      rows[name] = { "p50 ms": percentile(times.slice(1), 0.5), "p95 ms": percentile(times.slice(1), 0.95) };
    }
    console.table(rows);
    const [largest] = causes;
    const claimMs = await timeInMs(() => run(["dlq", "claim", "--cause", String(largest?.id), "--data", product.data]));
    console.log(`claiming a cause: ${perSecond(largest?.count ?? 0, claimMs)} a second`);
    console.log(
      `peak ${peakMegabytes(product)} MB, ${Math.round(directoryBytes(product.data) / count)} bytes each on disk`,
    );
  });
}
