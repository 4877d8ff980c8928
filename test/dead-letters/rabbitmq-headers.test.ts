import { deserialize, serialize } from "node:v8";
import amqp from "amqplib";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../lib/brokers/adapters/rabbitmq";
import { LeftOutError } from "../../lib/brokers/broker";
import { maskMessage } from "../../lib/dead-letters/ingest/masked-message";
import { eventually } from "../support/operator";
import { startDisguisedProxy } from "../support/rabbitmq";
import { lacksProgram, type Server, startRabbitMq } from "../support/servers";

const typed = (type, value) => ({ "!": type, value });
const encodeHeader = (name, tag, hex) =>
  Buffer.concat([Buffer.of(name.length), Buffer.from(name + tag), Buffer.from(hex.replaceAll(" ", ""), "hex")]);

/** Each header's value for amqplib, and its tag and bytes on the wire. */
const HEADERS = {
  long: [typed("long", 1), "l", "0000000000000001"],
  huge: [typed("long", 2n ** 53n + 1n), "l", "0020000000000001"],
  lowest: [typed("long", -(2n ** 63n) + 1n), "l", "8000000000000001"],
  int: [typed("int", 1), "I", "00000001"],
  uint: [typed("uint32", 1), "i", "00000001"],
  short: [typed("short", 1), "s", "0001"],
  ushort: [typed("uint16", 1), "u", "0001"],
  byte: [typed("byte", -1), "b", "ff"],
  ubyte: [typed("uint8", 255), "B", "ff"],
  float: [typed("float", 0.1), "f", "3dcccccd"],
  double: [typed("double", 2), "d", "4000000000000000"],
  zero: [typed("double", -0), "d", "8000000000000000"],
  decimal: [typed("decimal", { places: 2, digits: 1999 }), "D", "02 000007cf"],
  time: [typed("timestamp", 2n ** 53n + 1n), "T", "0020000000000001"],
  yes: [true, "t", "01"],
  bytes: [Buffer.of(0, 255), "x", "00000002 00ff"],
  text: ["é", "S", "00000002 c3a9"],
  // amqplib cannot send this string, so the producer's proxy changes the tag.
  latin1: [Buffer.of(0xe9, 0xff), "S", "00000002 e9ff"],
  nothing: [null, "V", ""],
  table: [{ a: [typed("long", 2)] }, "F", "00000010 0161 41 00000009 6c 0000000000000002"],
  array: [[typed("float", 1), { "!": "table", value: {} }], "A", "0000000a 66 3f800000 46 00000000"],
};
const PROPERTIES = {
  contentType: "application/json",
  contentEncoding: "gzip",
  deliveryMode: 2,
  priority: 3,
  correlationId: "id-??",
  replyTo: "answers",
  messageId: "m1",
  timestamp: 1_700_000_000,
  type: "order",
  userId: "shop",
  appId: "checkout",
};
const BINARY_ID = Buffer.from("id-\xfe\xff", "latin1");
const REPLAY = { "attempt.kind": "replay" };

describe.skipIf(lacksProgram("rabbitmq-server"))("what Goodput sends to a real RabbitMQ", () => {
  let rabbit: Server;
  let queues = 0;
  beforeAll(async () => {
    rabbit = await startRabbitMq();
  });
  afterAll(() => rabbit.stop());

  /** The application uses plain amqplib. `take` also returns the bytes in which the broker delivered the message. */
  async function open(type = "classic") {
    const [queue, dlq] = [`work${++queues}`, `dead${queues}`];
    const heard = [];
    const url = await startDisguisedProxy(rabbit, {
      to(bytes) {
        if (bytes.includes("latin1x")) bytes.write("latin1S", bytes.indexOf("latin1x"));
        if (bytes.includes("id-??")) BINARY_ID.copy(bytes, bytes.indexOf("id-??"));
      },
      from: (bytes) => heard.push(bytes),
    });
    const connection = await amqp.connect(url, { noDelay: true });
    const channel = await connection.createConfirmChannel();
    const options = { arguments: { "x-queue-type": type } };
    await channel.assertQueue(dlq, options);
    await channel.assertQueue(queue, { ...options, deadLetterExchange: "", deadLetterRoutingKey: dlq });
    const broker = await connect({ url: rabbit.url, queue: dlq });
    onTestFinished(() => Promise.all([broker.close(), connection.close()]));

    async function take(from) {
      heard.length = 0;
      const message = await eventually(async () => (await channel.get(from)) || Promise.reject(new Error("empty")), 10);
      return { ...message, wire: Buffer.concat(heard) };
    }
    /** Empties the dead-letter queue as custody does, and returns what would be stored. */
    async function drain(count = 1) {
      await eventually(async () => expect((await broker.inspect()).depth).toBe(count), 10);
      const reader = await broker.open("drain");
      const batch = await reader.read();
      await reader.remove(batch);
      await reader.close();
      return batch.map(({ message, original }) => ({ message, original: deserialize(serialize(original)) }));
    }
    async function die(properties, body = Buffer.from("{}")) {
      channel.sendToQueue(queue, body, properties);
      channel.reject(await take(queue), false);
      return (await drain())[0];
    }
    return { queue, dlq, channel, broker, take, drain, die };
  }

  const identify = ({ message }) => maskMessage(message, { payloads: "masked", operationId: [] }, 0).described;

  test.each(["classic", "quorum"])("keeps each header's type and bytes, and each property (%s)", async (type) => {
    const { queue, dlq, broker, take, die } = await open(type);
    const headers = Object.fromEntries(Object.entries(HEADERS).map(([name, [value]]) => [name, value]));
    const body = Buffer.alloc(300_000, "longer than two frames");
    const { message, original } = await die({ ...PROPERTIES, headers }, body);
    expect(message.headers).toMatchObject({ huge: "9007199254740993", long: 1 });

    await broker.publish(queue, original, REPLAY);
    await broker.restore(original);
    for (const from of [queue, dlq]) {
      const { wire, properties, content } = await take(from);
      const changed = Object.entries(HEADERS).filter(
        ([name, [, tag, hex]]) => !wire.includes(encodeHeader(name, tag, hex)),
      );
      expect(changed).toEqual([]);
      expect([wire.includes(BINARY_ID), content.equals(body)]).toEqual([true, true]);
      expect(properties).toMatchObject({ ...PROPERTIES, correlationId: expect.any(String) });
    }
  });

  test.each(["classic", "quorum"])("a replay has no record of failures, and dies afresh (%s)", async (type) => {
    const { queue, channel, broker, take, drain, die } = await open(type);
    const headers = { tenant: "acme", "x-tenant": "acme", "kafka_dlt-exception-message": "bridged" };
    let dead = await die({ headers });
    for (const id of ["1", "2"]) {
      await broker.publish(queue, dead.original, { "goodput.replay_of": id });
      const replayed = await take(queue);
      // A quorum queue on RabbitMQ 3 states its count on the first delivery too.
      const { "x-delivery-count": deliveries = 0, ...own } = replayed.properties.headers;
      expect([deliveries, own]).toEqual([0, { tenant: "acme", "x-tenant": "acme", "goodput.replay_of": id }]);
      channel.reject(replayed, false);
      [dead] = await drain();
      expect(identify(dead)).toMatchObject({ replayOf: Number(id), origin: queue, attempts: 1 });
    }
  });

  test.each(["classic", "quorum"])("a returned message is the same dead letter (%s)", async (type) => {
    const { dlq, broker, take, drain, die } = await open(type);
    const first = await die({});
    await broker.restore(first.original);
    const [second] = await drain();
    expect(identify(second)).toEqual(identify(first));
    expect(identify(second)).toMatchObject({ brokerReason: "rejected", timeOf: "death" });
    await broker.restore(second.original);
    expect((await take(dlq)).wire.includes(encodeHeader("count", "l", "0000000000000001"))).toBe(true);
  });

  test("a message with no properties returns with none", async () => {
    const { dlq, broker, take } = await open();
    await broker.restore({ content: Buffer.alloc(0), properties: Buffer.of(0, 0) });
    const { properties, content } = await take(dlq);
    expect([properties.headers, content.length]).toEqual([undefined, 0]);
  });

  test("CC keys are kept, and reach no other queue", async () => {
    const { queue, dlq, channel, broker, take, drain } = await open();
    await channel.assertQueue("copied");
    channel.sendToQueue(dlq, Buffer.from("a"), { CC: "copied" });
    const [{ original }] = await drain();
    await broker.publish(queue, original, REPLAY);
    await broker.restore(original);
    for (const from of [queue, dlq]) expect((await take(from)).properties.headers.CC).toEqual(["copied"]);
    expect((await channel.checkQueue("copied")).messageCount).toBe(1);
  });

  test("an original that 0.5.0 stored returns with a long count, and replays with ints", async () => {
    const { queue, dlq, channel, broker, take, drain } = await open();
    const trace = "at ".repeat(30_000);
    const headers = { tries: 2, big: 2 ** 40, share: 0.5, at: typed("timestamp", 5), bytes: Buffer.of(1) };
    channel.sendToQueue(queue, Buffer.from("a"), { ...PROPERTIES, correlationId: "c", headers });
    channel.reject(await take(queue), false);
    // 0.5.0 stored just what amqplib gave it.
    const { content, properties } = await take(dlq);
    const original = deserialize(serialize({ content, properties }));
    original.properties.headers.trace = trace;

    await broker.restore(original);
    const returned = await take(dlq);
    expect(returned.properties).toEqual(original.properties);
    expect(returned.wire.includes(encodeHeader("count", "l", "0000000000000001"))).toBe(true);
    await broker.publish(queue, original, REPLAY);
    const replayed = await take(queue);
    expect(replayed.properties).toEqual({ ...properties, headers: { ...headers, trace, ...REPLAY } });
    expect(replayed.wire.includes(encodeHeader("tries", "I", "00000002"))).toBe(true);
    await broker.restore(original);
    expect(identify((await drain())[0])).toMatchObject({ origin: queue, attempts: 1 });
  });

  test("a message whose headers outgrow a frame is left out, and the next is sent", async () => {
    const { queue, broker, take, die } = await open();
    const { original } = await die({ messageId: "m1" });
    await expect(broker.publish(queue, original, { note: "x".repeat(140_000) })).rejects.toThrow(LeftOutError);
    await broker.publish(queue, original, REPLAY);
    expect((await take(queue)).properties.messageId).toBe("m1");
  });

  test.each(["classic", "quorum"])("concurrent sends arrive in order, whatever their keys (%s)", async (type) => {
    const { queue, channel, broker } = await open(type);
    const sent = Array.from({ length: 200 }, (_, at) => [String(at), at % 20 < 7 ? `key.${at % 3}` : queue]);
    await Promise.all(
      sent.map(([body, routingKey]) =>
        broker.publish(queue, { content: Buffer.from(body), properties: Buffer.of(0, 0), routingKey }, REPLAY),
      ),
    );
    const arrived = [];
    await channel.consume(queue, ({ content, fields }) => arrived.push([String(content), fields.routingKey]), {
      noAck: true,
    });
    await eventually(async () => expect(arrived).toHaveLength(sent.length));
    expect(arrived).toEqual(sent);
  });
});
