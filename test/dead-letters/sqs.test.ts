import { setTimeout } from "node:timers/promises";
import { SQS } from "@aws-sdk/client-sqs";
import { buildApp } from "fauxqs";
import { expect, onTestFinished, test } from "vitest";
import { UNWATCHED, watchSource } from "../support/operator";

test("SQS, against a stand-in: Goodput receives no message unless asked, and custody keeps every attribute", async () => {
  const app = buildApp({ logger: false });
  const endpoint = await app.listen({ host: "127.0.0.1", port: 0 });
  const settings = {
    region: "us-east-1",
    endpoint,
    credentials: { accessKeyId: "test", secretAccessKey: "not-a-real-key" },
  };
  const sqs = new SQS(structuredClone(settings));
  onTestFinished(() => sqs.destroy() ?? app.close());
  const [url, target] = await Promise.all(
    ["orders-dlq", "orders"].map(async (QueueName) => (await sqs.createQueue({ QueueName })).QueueUrl),
  );
  const MessageAttributes = {
    n: { DataType: "Number", StringValue: "7" },
    raw: { DataType: "Binary", BinaryValue: Uint8Array.of(255, 0) },
  };
  for (let at = 0; at < 25; at++) await sqs.sendMessage({ QueueUrl: url, MessageBody: `é${at}`, MessageAttributes });
  const receive = async (QueueUrl) =>
    (
      await sqs.receiveMessage({
        QueueUrl,
        VisibilityTimeout: 0,
        MessageSystemAttributeNames: ["All"],
        MessageAttributeNames: ["All"],
      })
    ).Messages[0];

  const operator = await watchSource({ type: "sqs", url, origin: "orders", ...settings });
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
