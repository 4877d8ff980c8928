// The adapter and the real SDK, against a stand-in for the service.
import { setTimeout } from "node:timers/promises";
import { deserialize, serialize } from "node:v8";
import rhea from "rhea";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../lib/brokers/adapters/service-bus";
import { LeftOutError, NotSentError } from "../../lib/brokers/broker";
import { configSchema } from "../../lib/config/schema";
import { readBatches } from "../../lib/dead-letters/ingest/poll";
import { Random } from "../support/random";
import { startServiceBus } from "../support/service-bus";

const { types } = rhea;
const REPLAY = { "attempt.kind": "replay" };

async function open(count, { rights = "Listen-Send", ...settings } = {}) {
  const bus = await startServiceBus(settings.subscription ? "orders/Subscriptions/billing" : "orders");
  for (let added = 0; added < count; added++) bus.queue.addDead();
  const connectionString = bus.connectAs(rights);
  const broker = await connect({ connectionString, queue: "orders", duplicateDetection: false, ...settings });
  onTestFinished(() => broker.close());
  return { ...bus, broker };
}

async function poll(broker) {
  const seen = [];
  for await (const [batch] of readBatches(broker, "poll")) seen.push(...batch.map(({ message }) => message));
  return seen;
}

/** Sends and removes the chosen messages as a replay does, and returns the error of each that was not sent. */
async function replay(broker, isChosen = (_id) => true, beforeSending = async () => {}) {
  const errors = {};
  for await (const [batch, reader] of readBatches(broker, "pick")) {
    await beforeSending();
    const chosen = batch.filter(({ message }) => isChosen(message.id));
    await Promise.all(
      chosen.map(({ message, original }) =>
        broker.publish("orders", original, REPLAY).catch((error) => {
          errors[message.id] = error;
        }),
      ),
    );
    await reader.remove(chosen.filter(({ message }) => !errors[message.id]));
  }
  return errors;
}

const listArrived = (queue) => queue.arrived.map((message) => message.message_id);
const listDead = (queue) => queue.dead.map(({ message, deliveries }) => `${message.message_id} ${deliveries}`);
const lockElsewhere = (letter) => Object.assign(letter, { lockedUntil: Date.now() + 600_000 });

test.each([{}, { subscription: "billing" }])("a poll needs only Listen, and locks nothing (%o)", async (settings) => {
  const { queue, broker } = await open(600, { rights: "Listen", ...settings });
  lockElsewhere(queue.dead[0]);
  expect(await broker.inspect()).toEqual({ depth: 600 });
  const seen = await poll(broker);
  expect(seen).toHaveLength(600);
  expect(seen[0]).toMatchObject({
    id: "m1",
    origin: "orders",
    stamp: ["1"],
    brokerReason: "MaxDeliveryCountExceeded",
    body: Buffer.from("b1"),
  });
  expect(queue.dead.filter(({ deliveries }) => deliveries > 0)).toEqual([]);
});

test("a later poll finds a message that died after one with a higher number", async () => {
  const { queue, broker } = await open(0);
  queue.addDead({}, 9n);
  expect(await poll(broker)).toMatchObject([{ id: "m9" }]);
  queue.addDead({}, 4n);
  expect(await poll(broker)).toMatchObject([{ id: "m4" }, { id: "m9" }]);
  expect(await broker.inspect()).toEqual({ depth: 2 });
});

test("a replay keeps the body, the fields and each property's type, but not the reason", async () => {
  const { queue, broker } = await open(0);
  const properties = {
    int: types.wrap_int(7),
    long: types.wrap_long(Buffer.from("0020000000000001", "hex")),
    double: types.wrap_double(2),
    guid: types.wrap_uuid(Buffer.alloc(16, 1)),
    at: new Date(5),
    offset: types.wrap_described(types.wrap_long(Buffer.alloc(8, 8)), "com.microsoft:datetime-offset"),
    text: "é",
    nothing: null,
  };
  const fields = { message_id: "a", correlation_id: "c", group_id: "s", subject: "order", content_type: "text/plain" };
  const body = rhea.message.data_sections([Buffer.from('{ "spaced" '), Buffer.from(": 1.0 }")]);
  const failure = { DeadLetterErrorDescription: "it failed", "kafka_dlt-exception-message": "bridged" };
  queue.addDead({ ...fields, body, application_properties: { ...properties, ...failure } });
  queue.addDead({ body: "a value" });
  for await (const [batch] of readBatches(broker, "poll"))
    for (const { original } of batch) await broker.publish("orders", deserialize(serialize(original)), REPLAY);

  expect(queue.arrived).toMatchObject([
    { ...fields, body: { content: Buffer.from('{ "spaced" : 1.0 }') } },
    { body: "a value" },
  ]);
  const section = new types.Writer();
  section.write(types.wrap_map({ ...properties, ...REPLAY }));
  expect(queue.arrived[0].bytes.toString("hex")).toContain(section.toBuffer().toString("hex"));
});

test("an original that 0.5.0 stored is still sent", async () => {
  const { queue, broker } = await open(0);
  const applicationProperties = { tenant: "acme", DeadLetterReason: "MaxDeliveryCountExceeded" };
  await broker.publish("orders", { body: Buffer.from("a"), bodyType: "data", applicationProperties }, REPLAY);
  expect(queue.arrived[0].application_properties).toEqual({ tenant: "acme", ...REPLAY });
});

test("a replay locks nothing behind the last message that it sends", async () => {
  const { queue, broker } = await open(5);
  expect(await replay(broker, (id) => id === "m3")).toEqual({});
  expect([listArrived(queue), listDead(queue)]).toEqual([["m3"], ["m1 1", "m2 1", "m4 0", "m5 0"]]);
  expect(queue.listAvailable()).toHaveLength(4);
});

test("a replay gets past more than 2,048 messages that it leaves alone, and delivers each of them once", async () => {
  const { queue, broker } = await open(2600);
  expect(await replay(broker, (id) => Number(id.slice(1)) > 2500)).toEqual({});
  expect([queue.arrived.length, queue.listAvailable().length]).toEqual([100, 2500]);
  expect(new Set(queue.dead.map(({ deliveries }) => deliveries))).toEqual(new Set([1]));
});

test("a message that is locked or gone is left out with that reason, and the others are sent", async () => {
  const { queue, broker } = await open(6);
  lockElsewhere(queue.dead[0]);
  queue.dead[4].deferred = true;
  const errors = await replay(broker, undefined, async () => queue.dead.splice(2, 1));
  expect(errors).toEqual({ m1: expect.any(LeftOutError), m3: expect.any(LeftOutError) });
  expect([errors.m1.message, errors.m3.message]).toEqual([
    expect.stringContaining("has probably locked it"),
    "the broker no longer has it",
  ]);
  expect([listArrived(queue).sort(), listDead(queue)]).toEqual([["m2", "m4", "m5", "m6"], ["m1 0"]]);
});

test("the search for one locked message does not lock a whole long queue", async () => {
  const { queue, broker } = await open(6000);
  lockElsewhere(queue.dead[0]);
  expect(await replay(broker, (id) => id === "m1")).toEqual({ m1: expect.any(LeftOutError) });
  expect(queue.dead.slice(5300).filter(({ deliveries }) => deliveries > 0)).toEqual([]);
});

test("whatever the order of deaths, each session arrives in order and only the chosen messages leave", async () => {
  const random = new Random(20);
  const { queue, broker } = await open(0);
  const numbers = Array.from({ length: 400 }, (_, at) => at + 1);
  for (const number of random.shuffled(numbers)) queue.addDead({ group_id: `s${number % 7}` }, BigInt(number));
  const chosen = numbers.filter(() => random.chance(0.6));
  expect(await replay(broker, (id) => chosen.includes(Number(id.slice(1))))).toEqual({});
  for (let session = 0; session < 7; session++)
    expect(queue.arrived.flatMap((each) => (each.group_id === `s${session}` ? each.message_id : []))).toEqual(
      chosen.flatMap((number) => (number % 7 === session ? `m${number}` : [])),
    );
  expect(queue.listAvailable()).toHaveLength(400 - chosen.length);
  expect(queue.dead.filter(({ sequence, deliveries }) => chosen.includes(Number(sequence)) || deliveries > 1)).toEqual(
    [],
  );
});

test("locks are renewed while a replay lasts, and a message whose lock is lost is still removed", async () => {
  const { queue, broker } = await open(3);
  queue.lockMs = 3000;
  const reader = await broker.open("pick");
  const [, second] = await reader.read();
  await broker.publish("orders", second.original, REPLAY);
  const firstEnd = queue.dead[0].lockedUntil;
  while (queue.dead[0].lockedUntil === firstEnd) await setTimeout(50);
  queue.dead[1].lockedUntil = 0;
  await reader.remove([second]);
  await reader.close();
  expect([listArrived(queue), listDead(queue)]).toEqual([["m2"], ["m1 1", "m3 0"]]);
});

test("on a partitioned queue, a replay finds a message that a peek misses", async () => {
  const { queue, broker } = await open(0);
  queue.addDead({ message_id: "hidden" }, (51n << 48n) + 1n);
  queue.addDead({ message_id: "shown" }, (52n << 48n) + 1n);
  queue.isPeekable = ({ message }) => message.message_id === "shown";
  expect(await replay(broker)).toEqual({});
  expect([listArrived(queue), queue.dead]).toEqual([["shown", "hidden"], []]);
});

test("with duplicate detection each message gets a new id, even two that share an id", async () => {
  const { queue, broker } = await open(0, { duplicateDetection: true });
  queue.duplicateDetection = true;
  for (const _ of [1, 2]) queue.addDead({ message_id: "twin" });
  await replay(broker);
  expect(listArrived(queue)).toEqual(Array(2).fill(expect.stringMatching(/^twin-\w+$/)));
});

test.each([
  ["amqp:link:message-size-exceeded", LeftOutError],
  ["amqp:not-allowed", LeftOutError],
  ["amqp:resource-limit-exceeded", NotSentError],
  ["com.microsoft:entity-disabled", NotSentError],
  ["com.microsoft:server-busy", NotSentError],
])("a send that is refused with %s is not in doubt", async (condition, kind) => {
  const { queue, broker } = await open(2);
  queue.refuse = ({ message_id }) => message_id === "m1" && condition;
  const { m1, ...others } = await replay(broker);
  expect([m1.constructor, m1.message, others]).toEqual([kind, expect.stringContaining(condition), {}]);
  expect([listArrived(queue), listDead(queue)]).toEqual([["m2"], ["m1 1"]]);
});

test("a send that the service may have stored is in doubt", async () => {
  const { queue, broker } = await open(1);
  queue.refuse = () => "com.microsoft:timeout";
  const { m1 } = await replay(broker);
  expect([m1.name, m1 instanceof NotSentError]).toEqual(["ServiceBusError", false]);
});

test.each([
  [{ rights: "Listen" }, "needs the Listen and Send rights"],
  [{ duplicateDetection: undefined }, "Set duplicateDetection"],
])("a replay that cannot start says why, and locks nothing (%o)", async (settings, words) => {
  const { queue, broker } = await open(1, settings);
  const { m1 } = await replay(broker);
  expect([m1.constructor, m1.message]).toEqual([NotSentError, expect.stringContaining(words)]);
  expect([queue.arrived, listDead(queue)]).toEqual([[], ["m1 0"]]);
});

test("a subscription cannot be replayed, as that would reach its siblings", () => {
  const source = { type: "service-bus", queue: "orders", connectionString: "Endpoint=sb://127.0.0.1/" };
  const sources = [{ ...source, subscription: "billing", replay: true }];
  expect(() => configSchema.parse({ deadLetters: { sources } })).toThrow("would reach all the others");
});
