import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { NotSentError } from "../../lib/brokers/broker";
import { groupBy } from "../../lib/collections";
import { revise } from "../../lib/dead-letters/records";
import { UNWATCHED, watchSource } from "../support/operator";
import { startSqs } from "../support/sqs";
import { TestSource } from "../support/test-source";

// These tests run against fauxqs, which is a stand-in for SQS.
async function start(options) {
  const server = await startSqs(options);
  onTestFinished(server.stop);
  return server;
}

/** The first letter of each body is its group. */
async function sendToGroups({ sqs, url }, bodies) {
  for (const MessageBody of bodies)
    await sqs.sendMessage({ QueueUrl: url, MessageBody, MessageGroupId: MessageBody[0] });
}

const byGroup = (bodies) => Object.fromEntries(groupBy(bodies, (body) => body[0]));
const toBodies = (messages) => messages.map(({ Body }) => Body);
const makeAttributes = (count, StringValue) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`name${at}`, { DataType: "String", StringValue }]));
const listOpen = ({ store }) => store.list({}, undefined, 1000);

test("SQS, against a stand-in: Goodput receives no message unless asked, and custody keeps every attribute", async () => {
  const { sqs, url, target, source, receive } = await start();
  const MessageAttributes = {
    n: { DataType: "Number", StringValue: "7" },
    raw: { DataType: "Binary", BinaryValue: Uint8Array.of(255, 0) },
  };
  for (let at = 0; at < 25; at++) await sqs.sendMessage({ QueueUrl: url, MessageBody: `é${at}`, MessageAttributes });

  const operator = await watchSource(source);
  await operator.sees({ depth: 0, queues: [{ queue: "orders-dlq", source: { depth: 25, needsCustody: true } }] });
  await setTimeout(700);
  expect((await receive(url)).Attributes.ApproximateReceiveCount).toBe("1");

  for (const action of ["take", "return", "take"])
    expect(await operator.dlq("custody", action, "orders-dlq")).toContain("25 messages");
  await operator.sees({ depth: 25, upTo: 25, queues: [{ source: { depth: 0 } }] });
  await operator.dlq(...UNWATCHED);
  expect(await operator.dlq("start", "1", "--wait")).toContain("25 sent");
  expect(await receive(target)).toMatchObject({
    Body: expect.stringMatching(/^é\d+$/),
    MessageAttributes: { ...MessageAttributes, "attempt.kind": { StringValue: "replay" } },
  });

  await sqs.purgeQueue({ QueueUrl: target });
  expect(await operator.dlq("custody", "return", "orders-dlq", "--replay", "1")).toContain("Returned 25 messages");
  await operator.sees({ depth: 25, upTo: 25, queues: [{ source: { depth: 25 } }] });
  expect((await receive(url)).MessageAttributes).toMatchObject(MessageAttributes);
});

test("FIFO groups stay in order through a take, a return behind newer messages, a take and a replay", async () => {
  const server = await start({ fifo: true });
  const source = await TestSource.open(server.source);
  const bodies = Array.from({ length: 45 }, (_, at) => `${"abc"[at % 3]}${at}`);
  await sendToGroups(server, bodies.slice(0, 36));
  await source.custody("take");
  await sendToGroups(server, bodies.slice(36));
  expect(await source.custody("return")).toMatchObject({ failure: null, count: 36 });
  expect(await source.custody("take")).toMatchObject({ failure: null, count: 45 });
  await source.run((await source.plan()).replay.id);
  expect(byGroup(toBodies(await server.consume(server.target)))).toEqual(byGroup(bodies));

  // The queue still remembers these bodies, and would drop them if they had no new deduplication ids.
  await source.custody("return", { replay: 1 });
  expect(byGroup(toBodies(await server.consume(server.url)))).toEqual(byGroup(bodies));
  expect(await source.store.lastId()).toBe(45);
});

test("a FIFO group that is in flight is waited for, and stops a return", async () => {
  const server = await start({ fifo: true });
  const source = await TestSource.open(server.source);
  await sendToGroups(server, ["a1", "a2", "b1"]);
  await server.receive(server.url, 3);
  expect(await source.custody("take")).toMatchObject({ failure: null, count: 3 });
  await sendToGroups(server, ["a3"]);
  await server.receive(server.url, 30);
  expect((await source.custody("return")).failure).toContain("another reader is holding");
});

test("messages that version 0.5.0 took into custody, with no group stored, are replayed in order", async () => {
  const server = await start({ fifo: true });
  const source = await TestSource.open(server.source);
  await sendToGroups(server, ["a1", "a2", "a3"]);
  await source.custody("take");
  await source.store.write((writer) => revise(writer, [1, 2, 3], () => ({ order: undefined })));
  await source.plan();
  server.intercept = (action, body) =>
    action === "SendMessage" && body.MessageBody === "a2" ? [403, "AccessDenied"] : [];
  expect((await source.run(1)).counts).toMatchObject({ sent: 1, waiting: 2, doubt: 0 });
  server.intercept = () => [];
  await source.run(1);
  expect(toBodies(await server.consume(server.target))).toEqual(["a1", "a2", "a3"]);
});

test.each([
  ["all 10 attributes", (value) => ({ MessageBody: "same", MessageAttributes: makeAttributes(10, value) })],
  ["no bytes to spare", (value) => ({ MessageBody: value.repeat(1020) })],
])("a returned message with %s is still the same dead letter, and knows its source queue", async (_, make) => {
  const server = await start({ attributes: { MaximumMessageSize: "1024" } });
  const source = await TestSource.open(server.source);
  const messages = ["x", "y", "y"].map(make);
  for (const message of messages) await server.sqs.sendMessage({ QueueUrl: server.url, ...message });
  await source.custody("take");
  const before = await listOpen(source);
  // SQS names the source queue only on a message that it moved itself.
  source.connection.source.origin = undefined;
  expect(await source.custody("return")).toMatchObject({ failure: null, count: 3 });
  await source.custody("take");
  expect(await listOpen(source)).toMatchObject(before);

  expect((await source.run((await source.plan()).replay.id)).counts.sent).toBe(3);
  const arrived = await server.consume(server.target);
  const describe = (body, attributes) => `${body} ${Object.values(attributes ?? {}).map((each) => each.StringValue)}`;
  expect(arrived.map((each) => describe(each.Body, each.MessageAttributes)).sort()).toEqual(
    messages.map((each) => describe(each.MessageBody, each.MessageAttributes)),
  );
});

test("a replayed message with all 10 attributes that dies again is still one open dead letter", async () => {
  const server = await start();
  const { sqs, url, target } = server;
  const { QueueArn } = (await sqs.getQueueAttributes({ QueueUrl: url, AttributeNames: ["QueueArn"] })).Attributes;
  const RedrivePolicy = JSON.stringify({ deadLetterTargetArn: QueueArn, maxReceiveCount: 1 });
  await sqs.setQueueAttributes({ QueueUrl: target, Attributes: { RedrivePolicy } });
  const source = await TestSource.open(server.source);
  await sqs.sendMessage({ QueueUrl: url, MessageBody: "x", MessageAttributes: makeAttributes(10, "v") });
  await source.custody("take");
  await source.run((await source.plan()).replay.id);
  for (let tries = 0; tries < 2; tries++) await server.receive(target);
  await source.custody("take");
  expect(await listOpen(source)).toMatchObject([{ id: 2, replayOf: 1 }]);
});

test("a definite refusal leaves a message waiting, and only an unclear answer puts it in doubt", async () => {
  const server = await start();
  const source = await TestSource.open(server.source);
  await server.sqs.sendMessage({ QueueUrl: server.url, MessageBody: "x" });
  await source.custody("take");
  await source.plan();
  const runAnswering = async (...answer) => {
    server.intercept = (action) => (action === "SendMessage" ? answer : []);
    return (await source.run(1)).counts;
  };
  for (const answer of [
    [403, "AccessDenied"],
    [400, "QueueDoesNotExist"],
    [400, "RequestThrottled"],
    [400, "KmsAccessDenied"],
  ])
    expect(await runAnswering(...answer)).toMatchObject({ waiting: 1, doubt: 0 });
  expect(await runAnswering(500, "InternalFailure")).toMatchObject({ waiting: 0, doubt: 1 });

  await source.ask("control", { id: 1, action: "abort" });
  await server.stop();
  const refusal = await (await source.connection.broker()).publish("orders", { Body: "x" }, {}).catch((error) => error);
  expect(refusal).toBeInstanceOf(NotSentError);
});

test("a message that is too long for its source queue is left out, and the others are sent", async () => {
  const { sqs, url, target, source: settings } = await start();
  await sqs.setQueueAttributes({ QueueUrl: target, Attributes: { MaximumMessageSize: "1024" } });
  for (const MessageBody of ["x".repeat(2000), "y"]) await sqs.sendMessage({ QueueUrl: url, MessageBody });
  const source = await TestSource.open(settings);
  await source.custody("take");
  expect(await source.run((await source.plan()).replay.id)).toMatchObject({
    replay: { state: "finished" },
    counts: { sent: 1 },
    skipped: [{ count: 1, why: expect.stringContaining("must be shorter than 1024 bytes") }],
  });
});
