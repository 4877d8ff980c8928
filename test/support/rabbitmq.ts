// A shop on a real RabbitMQ with a Goodput that watches it, and a proxy that makes the broker behave like a different
// one.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { expect, onTestFinished } from "vitest";
import { eventually, Operator } from "./operator";
import { Shop } from "./shop";

let shops = 0;

export const orders = (count) => Array.from({ length: count }, (_, at) => `o${at}`);

/** The shop's consumer is declared to deduplicate, so that its dead letters need not wait for late spans. */
export async function openShop(rabbit, { type, routed, dead = [], ...source } = {}) {
  const shop = new Shop(`ship${++shops}`);
  const replay = { canary: 2, silentSeconds: 3 };
  const sources = [{ type: "rabbitmq", url: rabbit.url, queue: shop.dlq, pollSeconds: 0.3, replay, ...source }];
  const operator = await Operator.start({ deadLetters: { deduplicating: shop.queue, sources } });
  await shop.open(rabbit.url, operator.product, type, routed);
  onTestFinished(() => shop.close());
  shop.carrier = () => "ECONNREFUSED";
  for (const id of dead) shop.order(id);
  await eventually(async () => expect(shop.received.length).toBe(dead.length));
  shop.carrier = () => "ok";
  return { shop, operator };
}

const QUEUE_DECLARE = Buffer.of(0, 50, 0, 10, 0, 0);

/** Each disguise changes, in place, the bytes that go to the broker or come from it. */
export const DISGUISES = {
  /** Any queue can be declared again as any type, much as with `relaxed_checks_on_redeclaration`. */
  relaxed: {
    to(bytes) {
      const at = bytes.indexOf(QUEUE_DECLARE);
      // The bit after the queue's name makes the declaration passive.
      if (at >= 0) bytes[at + QUEUE_DECLARE.length + 1 + bytes[at + QUEUE_DECLARE.length]] |= 1;
    },
  },
  /** The broker claims to be another product, which cannot be asked for a queue's type. */
  unknown: {
    from(bytes) {
      const at = bytes.indexOf("\x08RabbitMQ");
      if (at >= 0) bytes.write("Whatever", at + 1);
    },
  },
};

/** Starts a proxy that applies the disguise, and returns the proxy's URL. */
export async function startDisguisedProxy(rabbit, { to, from }) {
  const url = new URL(rabbit.url);
  const port = Number(url.port);
  const proxy = createServer({ noDelay: true }, (client) => {
    const broker = connect({ port, host: url.hostname, noDelay: true });
    for (const [source, sink, change] of [
      [client, broker, to],
      [broker, client, from],
    ])
      source
        .on("data", (bytes) => {
          change?.(bytes);
          sink.write(bytes);
        })
        .on("error", () => {})
        .on("close", () => sink.destroy());
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => void proxy.close());
  url.port = proxy.address().port;
  return url.href;
}
