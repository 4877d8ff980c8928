import type { Fields, RawMessage } from "../message";
import { bullmq } from "./bullmq";
import { envelope } from "./envelope";
import type { ExportFormat } from "./format";
import { kafka } from "./kafka";
import { rabbitmq } from "./rabbitmq";
import { serviceBus } from "./service-bus";
import { sqs } from "./sqs";

const FORMATS: ExportFormat[] = [envelope, rabbitmq, sqs, kafka, bullmq, serviceBus];

export const LISTS = FORMATS.flatMap(({ lists = [] }) => lists);

export function readMessage(record: Fields): RawMessage | undefined {
  // Most records in an import are spans, so rule those out first.
  if ("traceId" in record && "timestamp" in record) return undefined;
  for (const format of FORMATS) {
    const message = format.read(record);
    if (message) return message;
  }
  return undefined;
}
