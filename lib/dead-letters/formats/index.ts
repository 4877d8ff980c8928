import type { Fields, Message } from "../message";
import { bullmq } from "./bullmq";
import { envelope } from "./envelope";
import type { Format } from "./format";
import { kafka } from "./kafka";
import { rabbitmq } from "./rabbitmq";
import { serviceBus } from "./service-bus";
import { sqs } from "./sqs";

const FORMATS: Format[] = [envelope, rabbitmq, sqs, kafka, bullmq, serviceBus];

export const LISTS = FORMATS.flatMap(({ lists = [] }) => lists);

export function messageIn(record: Fields): Message | undefined {
  // A span, which is far commoner, is ruled out first.
  if ("traceId" in record && "timestamp" in record) return undefined;
  for (const format of FORMATS) {
    const message = format.read(record);
    if (message) return message;
  }
  return undefined;
}
