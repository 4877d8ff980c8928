import { addFrameworkFacts } from "../frameworks";
import { createFieldFinder, type Fields, readJsonBuffer, toBody, toCount, toFields, toText } from "../message";
import type { ExportFormat } from "./format";
import { toMessageTime, tryParseMillis } from "./time";

const BASE64 = /^[\w+/-]*={0,2}$/;

const readLastName = (path: unknown): string | undefined => toText(path)?.split("/").at(-1);

/** The API's JSON has the data in base64. A client library gives bytes, which a program may have decoded. */
const readData = (data: unknown): Buffer =>
  typeof data === "string" && BASE64.test(data) ? Buffer.from(data, "base64") : (readJsonBuffer(data) ?? toBody(data));

function readPublishTime(time: unknown): number | undefined {
  const { seconds, nanos } = toFields(time);
  return tryParseMillis(
    seconds === undefined ? time : (toCount(seconds) ?? 0) * 1000 + Math.floor((toCount(nanos) ?? 0) / 1e6),
  );
}

/**
 * Google Cloud Pub/Sub. A pull, a push and a CloudEvent each wrap the message, and a client library gives it alone.
 * Pub/Sub publishes a dead letter as a new message, so its time of publishing is the time of death.
 */
export const pubsub: ExportFormat = {
  lists: ["receivedMessages", "received_messages"],
  read(record) {
    const delivery: Fields = "message" in toFields(record.data) ? toFields(record.data) : record;
    const field = createFieldFinder(typeof delivery.message === "object" ? delivery.message : record);
    const headers = toFields(field("attributes"));
    const source = (name: string): string | undefined => toText(headers[`CloudPubSubDeadLetterSource${name}`]);
    const origin = readLastName(source("Subscription"));
    const isDelivered = "message" in delivery && ("ackId" in delivery || "subscription" in delivery);
    const isPublished = field("publishtime") !== undefined && field("data", "attributes") !== undefined;
    if (!(origin || isPublished || (isDelivered && field("messageid")))) return undefined;
    const key = toText(field("orderingkey"));
    return addFrameworkFacts({
      format: "pubsub",
      stamp: [],
      queue: readLastName(delivery.subscription),
      guess: origin ? `${origin} dead letters` : "Pub/Sub",
      origin,
      id: toText(field("messageid", "id")),
      order: key === undefined ? undefined : { key },
      body: readData(field("data")),
      headers,
      time: toMessageTime("death", readPublishTime(field("publishtime"))),
      reason: source("DeliveryErrorMessage"),
      brokerReason: origin && "delivery_limit",
      attempts: toCount(source("DeliveryCount")),
    });
  },
};
