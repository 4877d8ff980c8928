import { addFrameworkFacts } from "../frameworks";
import { createFieldFinder, toBody, toCount, toFields, toText } from "../message";
import type { ExportFormat } from "./format";
import { parseMillis, toMessageTime } from "./time";

/** The JSON envelope that an application writes when it gives up on a message. */
export const envelope: ExportFormat = {
  read(record) {
    if (!("original_message" in record || "originalMessage" in record)) return undefined;
    const field = createFieldFinder(record);
    const original = field("originalmessage");
    const inner = createFieldFinder(original);
    const retries = createFieldFinder(field("retrymetadata"));
    const tries = retries("retryhistory");
    const history = (Array.isArray(tries) ? tries : []).map(createFieldFinder).map((tried, at) => ({
      attempt: toCount(tried("attempt")) ?? at + 1,
      durationMs: toCount(tried("durationms")) ?? null,
      error: toText(tried("error")) ?? "",
    }));
    const stated = toText(retries("failurereason"));
    const last = history.at(-1)?.error || undefined;
    const origin = toText(field("sourcequeue", "originalqueue") ?? inner("queue", "topic"));
    return addFrameworkFacts({
      format: "envelope",
      stamp: [stated, history, origin],
      queue: toText(field("queue")),
      guess: origin && `${origin} dead letters`,
      origin,
      id: toText(field("messageid") ?? inner("messageid", "id")),
      body: toBody(original),
      headers: { ...toFields(inner("headers")), ...toFields(field("headers")) },
      time: toMessageTime("death", parseMillis(field("dlqtimestamp") ?? retries("dlqtimestamp"))),
      // "Retries exceeded" is true of every dead letter. In that case the last error is the better reason.
      reason: /^(?:max|retr|all[_ ])[\w ]*(?:exceeded|exhausted|reached|failed)\W*$/i.test(stated ?? "")
        ? (last ?? stated)
        : (stated ?? last),
      attempts: history.length || toCount(retries("currentattempt")),
      history,
    });
  },
};
