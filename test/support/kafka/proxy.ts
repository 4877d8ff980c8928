// A proxy in front of a Kafka listener, which can lose the confirmation of records that the broker has written.
import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";

const PRODUCE = 0;

export async function startKafkaProxy(brokerPort: number) {
  let lose: (() => unknown) | undefined;
  const server = createServer((client) => {
    const broker = connect(brokerPort, "127.0.0.1");
    let [unread, isProducing] = [Buffer.alloc(0), false];
    client.on("data", (chunk) => {
      // A request is its length in four bytes, and then its kind in two.
      for (unread = Buffer.concat([unread, chunk]); unread.length >= 6; ) {
        const length = 4 + unread.readInt32BE(0);
        if (unread.length < length) break;
        isProducing = unread.readInt16BE(4) === PRODUCE;
        broker.write(unread.subarray(0, length));
        unread = unread.subarray(length);
      }
    });
    broker.on("data", async (chunk) => {
      if (!lose || !isProducing) return void client.write(chunk);
      const meanwhile = lose;
      lose = undefined;
      await meanwhile();
      client.destroy();
    });
    client.on("error", () => {}).on("close", () => broker.destroy());
    broker.on("error", () => {}).on("close", () => client.destroy());
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    port: (server.address() as AddressInfo).port,
    /** Runs `meanwhile` when the broker next confirms a batch, and then ends the connection without an answer. */
    loseNextConfirmation(meanwhile = () => {}) {
      lose = meanwhile;
    },
    stop: () => void server.close(),
  };
}
