import type { Fields, RawMessage } from "../message";
import { bullmq } from "./bullmq";
import { envelope } from "./envelope";
import type { ExportFormat } from "./format";
import { kafkaTools } from "./kafka-tools";
import { pubsub } from "./pubsub";
import { rabbitmq } from "./rabbitmq";
import { serviceBus } from "./service-bus";
import { sidekiq } from "./sidekiq";
import { sns } from "./sns";
import { sqs } from "./sqs";

const FORMATS: ExportFormat[] = [envelope, rabbitmq, sqs, kafkaTools, bullmq, serviceBus, sidekiq, sns, pubsub];

export const LISTS = FORMATS.flatMap(({ lists = [] }) => lists);

export function readMessage(record: Fields, queue?: string): RawMessage | undefined {
  // Most records in an import are spans, so rule those out first.
  if ("traceId" in record && "timestamp" in record) return undefined;
  for (const format of FORMATS) {
    const message = format.read(record, queue);
    if (message) return message;
  }
  return undefined;
}
