// Service Bus has no emulator that runs here. Its clients are replaced at the SDK's boundary, and what they
// are given goes through the SDK's own conversion to AMQP.
import { ServiceBusAdministrationClient, ServiceBusClient } from "@azure/service-bus";
import { afterEach, expect, test, vi } from "vitest";
import { connect } from "../../lib/brokers/adapters/service-bus";
import { configSchema } from "../../lib/config/schema";
import { Cipher } from "../../lib/dead-letters/custody/cipher";
import { readBatches } from "../../lib/dead-letters/ingest/poll";

const { fromRheaMessage, ServiceBusMessageImpl, toRheaMessage } = await import(
  "../../node_modules/@azure/service-bus/dist-esm/src/serviceBusMessage.js"
);
const { defaultDataTransformer } = await import(
  "../../node_modules/@azure/service-bus/dist-esm/src/dataTransformer.js"
);

const SOURCE = {
  type: "service-bus",
  queue: "orders",
  connectionString: "Endpoint=sb://127.0.0.1/;SharedAccessKeyName=a;SharedAccessKey=b",
};
const BODY = Buffer.from('{ "spaced" : 1.0 }');
afterEach(() => vi.restoreAllMocks());

async function open({ requiresDuplicateDetection = false } = {}) {
  const calls = [];
  const sent = [];
  const dead = (sequence) => ({
    body: defaultDataTransformer.encode(BODY, "data"),
    message_id: `m${sequence}`,
    group_id: "session",
    delivery_count: 10,
    application_properties: { tenant: "acme", DeadLetterReason: "MaxDeliveryCountExceeded" },
    message_annotations: { "x-opt-sequence-number": sequence, "x-opt-enqueued-time": new Date(1e12) },
  });
  vi.spyOn(ServiceBusClient.prototype, "createReceiver").mockImplementation(
    (_, { subQueueType, skipParsingBodyAsJson, skipConvertingDate }) => {
      const waiting =
        subQueueType === "deadLetter"
          ? [1, 2].map(
              (each) =>
                new ServiceBusMessageImpl(
                  dead(each),
                  undefined,
                  false,
                  "peekLock",
                  skipParsingBodyAsJson,
                  skipConvertingDate,
                ),
            )
          : [];
      const noting = (name) => async (message) => void calls.push(`${name} ${message.messageId}`);
      const giving = (name) => async () => calls.push(name) && waiting.splice(0);
      return {
        peekMessages: giving("peek"),
        receiveMessages: giving("receive"),
        completeMessage: noting("complete"),
        abandonMessage: noting("abandon"),
        close: async () => {},
      };
    },
  );
  vi.spyOn(ServiceBusClient.prototype, "createSender").mockReturnValue({
    sendMessages: async (message) =>
      void sent.push(fromRheaMessage(toRheaMessage(message, defaultDataTransformer), { skipParsingBodyAsJson: true })),
  });
  vi.spyOn(ServiceBusAdministrationClient.prototype, "getQueue").mockResolvedValue({ requiresDuplicateDetection });
  return { broker: await connect(SOURCE), calls, sent };
}

test("a poll only peeks", async () => {
  const { broker, calls } = await open();
  const seen = [];
  for await (const [batch] of readBatches(broker, "poll")) seen.push(...batch.map(({ message }) => message));
  expect(calls).toEqual(["peek", "peek"]);
  expect(seen[0]).toMatchObject({
    id: "m1",
    origin: "orders",
    stamp: ["1"],
    brokerReason: "MaxDeliveryCountExceeded",
    body: BODY,
  });
});

test.each([
  [false, "m1"],
  [true, expect.stringMatching(/^m1-./)],
])(
  "a replay keeps bytes and properties, and its id unless the queue would drop that (%s)",
  async (requiresDuplicateDetection, messageId) => {
    const { broker, calls, sent } = await open({ requiresDuplicateDetection });
    for await (const [[first], reader] of readBatches(broker, "pick")) {
      const cipher = new Cipher("a test", () => "a key that is long enough");
      await broker.publish("orders", cipher.decrypt(1, cipher.encrypt(1, first.original)), {
        "attempt.kind": "replay",
      });
      await reader.remove([first]);
    }
    expect(sent).toMatchObject([{ body: BODY, messageId, sessionId: "session" }]);
    expect(sent[0].applicationProperties).toEqual({ tenant: "acme", "attempt.kind": "replay" });
    expect(calls).toEqual(["receive", "complete m1", "receive", "abandon m2"]);
  },
);

test("a subscription cannot be replayed, as that would reach its siblings", () => {
  const sources = [{ ...SOURCE, subscription: "billing", replay: true }];
  expect(() => configSchema.parse({ deadLetters: { sources } })).toThrow("would reach all the others");
});
