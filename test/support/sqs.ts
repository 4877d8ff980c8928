import { SQS } from "@aws-sdk/client-sqs";
import { buildApp } from "fauxqs";

/**
 * Starts fauxqs, a stand-in for SQS, with a source queue and its dead-letter queue. `intercept` is given each request's
 * action and body, and may return a status and an error code to answer with.
 */
export async function startSqs({ fifo = false, attributes = {} } = {}) {
  const app = buildApp({ logger: false });
  const server = { intercept: () => undefined };
  app.addHook("preHandler", async ({ headers, body }, reply) => {
    const [status, code] = server.intercept(headers["x-amz-target"]?.split(".")[1], body) ?? [];
    if (status) await reply.code(status).send({ __type: `com.amazonaws.sqs#${code}`, message: code });
  });
  const endpoint = await app.listen({ host: "127.0.0.1", port: 0 });
  const settings = {
    region: "us-east-1",
    endpoint,
    credentials: { accessKeyId: "test", secretAccessKey: "not-a-real-key" },
  };
  const sqs = new SQS(structuredClone(settings));
  const [queue, origin] = ["orders-dlq", "orders"].map((name) => (fifo ? `${name}.fifo` : name));
  const Attributes = { ...(fifo && { FifoQueue: "true", ContentBasedDeduplication: "true" }), ...attributes };
  const [url, target] = await Promise.all(
    [queue, origin].map(async (QueueName) => (await sqs.createQueue({ QueueName, Attributes })).QueueUrl),
  );
  const receive = async (QueueUrl, VisibilityTimeout = 0) => {
    const all = { MessageSystemAttributeNames: ["All"], MessageAttributeNames: ["All"] };
    return (await sqs.receiveMessage({ QueueUrl, VisibilityTimeout, ...all })).Messages?.[0];
  };
  return Object.assign(server, {
    sqs,
    url,
    target,
    receive,
    source: { type: "sqs", url, origin, ...settings },
    /** Receives and deletes every message of a queue. */
    async consume(QueueUrl) {
      const messages = [];
      for (let each = await receive(QueueUrl, 30); each; each = await receive(QueueUrl, 30)) {
        messages.push(each);
        await sqs.deleteMessage({ QueueUrl, ReceiptHandle: each.ReceiptHandle });
      }
      return messages;
    },
    stop: () => sqs.destroy() ?? app.close(),
  });
}
