import { addFrameworkFacts } from "../frameworks";
import { type Fields, parseFields, type RawMessage, toBody, toCount, toFields, toText } from "../message";
import type { ExportFormat } from "./format";
import { toMessageTime, tryParseMillis } from "./time";

export function readBullMqMessage(job: Fields): RawMessage {
  const { id, name, data, opts, stacktrace, finishedOn, timestamp, attemptsMade } = job;
  const queue = toText(job.queueQualifiedName)?.split(":").at(-1) ?? toText(job.queueName);
  const { telemetry, tm } = toFields(opts);
  return addFrameworkFacts({
    format: "bullmq",
    stamp: [timestamp, finishedOn],
    queue,
    origin: queue,
    id: toText(id),
    body: toBody(data),
    // A job has no headers, so applications put the result of `carry` into the job's data.
    headers: { name, ...toFields(toFields(data).carrier), ...parseFields(toFields(telemetry).metadata ?? tm) },
    time: toMessageTime("death", tryParseMillis(finishedOn)) ?? toMessageTime("sending", tryParseMillis(timestamp)),
    reason: toText(job.failedReason),
    attempts: toCount(attemptsMade),
    history: (Array.isArray(stacktrace) ? stacktrace : []).map((trace, at) => ({
      attempt: at + 1,
      durationMs: null,
      error: String(trace).split("\n", 1)[0] as string,
    })),
  });
}

/** The output of `JSON.stringify(await queue.getFailed())`. */
export const bullmq: ExportFormat = {
  read: (record) =>
    "failedReason" in record || ("attemptsMade" in record && "opts" in record) ? readBullMqMessage(record) : undefined,
};
