import { joinDistinct } from "../../text/join-distinct";
import { addFrameworkFacts } from "../frameworks";
import { type Fields, parseFields, toBody, toCount, toFields, toText } from "../message";
import type { ExportFormat } from "./format";
import { toMessageTime, tryParseMillis } from "./time";

/** An entry from Sidekiq's API has the job in `item`, and the same job as text in `value`. */
function findJob(record: Fields): Fields {
  if ("jid" in record && "args" in record) return record;
  return typeof record.value === "string" && !record.item ? parseFields(record.value) : toFields(record.item ?? record);
}

/** The jobs of Sidekiq's dead set. Times are seconds until Sidekiq 7, and milliseconds from Sidekiq 8. */
export const sidekiq: ExportFormat = {
  read(record) {
    const { jid, args, queue, error_class: type, error_message: error, error_backtrace: _, ...job } = findJob(record);
    if (typeof jid !== "string" || !("class" in job || args)) return undefined;
    // Active Job passes one argument, which holds the job's own class and arguments.
    const { job_class, job_id, arguments: own } = toFields(Array.isArray(args) ? args[0] : undefined);
    const origin = toText(queue);
    // `failed_at` is the first failure. The score is the time at which the job entered the dead set.
    const death = tryParseMillis(job.retried_at ?? job.failed_at ?? record.score);
    const retries = job.retry_count === undefined ? undefined : (toCount(job.retry_count) ?? 0);
    return addFrameworkFacts({
      format: "sidekiq",
      stamp: [retries],
      guess: origin ? `${origin} dead letters` : "Sidekiq",
      origin,
      id: jid,
      body: toBody(args),
      payload: job_class === undefined ? undefined : toBody(own),
      headers: job_class === undefined ? job : { ...job, class: job_class, job_id },
      time:
        toMessageTime("death", death) ?? toMessageTime("sending", tryParseMillis(job.enqueued_at ?? job.created_at)),
      reason: joinDistinct([toText(type), toText(error)]) || undefined,
      attempts: retries === undefined ? undefined : toCount(retries + 1),
    });
  },
};
