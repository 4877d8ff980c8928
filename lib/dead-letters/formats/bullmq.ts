import { bodyOf, countOf, type Fields, fieldsOf, type Message, textOf } from "../message";
import { millisIfAny, timeOf } from "../time";
import type { Format } from "./format";

function carrierIn(metadata: unknown): Fields {
  try {
    return fieldsOf(JSON.parse(String(metadata)));
  } catch {
    return {};
  }
}

export function messageOfBullMq(job: Fields): Message {
  const { id, name, data, opts, stacktrace, finishedOn, timestamp, attemptsMade } = job;
  const queue = textOf(job.queueQualifiedName)?.split(":").at(-1) ?? textOf(job.queueName);
  const { telemetry, tm } = fieldsOf(opts);
  return {
    format: "bullmq",
    stamp: [timestamp, finishedOn],
    queue,
    origin: queue,
    id: textOf(id),
    body: bodyOf(data),
    // A job has no headers, so applications put what `carry` gives into its data.
    headers: { name, ...fieldsOf(fieldsOf(data).carrier), ...carrierIn(fieldsOf(telemetry).metadata ?? tm) },
    time: timeOf("death", millisIfAny(finishedOn)) ?? timeOf("sending", millisIfAny(timestamp)),
    reason: textOf(job.failedReason),
    attempts: countOf(attemptsMade),
    history: (Array.isArray(stacktrace) ? stacktrace : []).map((trace, at) => ({
      attempt: at + 1,
      durationMs: null,
      error: String(trace).split("\n", 1)[0] as string,
    })),
  };
}

/** `JSON.stringify(await queue.getFailed())`. */
export const bullmq: Format = {
  read: (record) =>
    "failedReason" in record || ("attemptsMade" in record && "opts" in record) ? messageOfBullMq(record) : undefined,
};
