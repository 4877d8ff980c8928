import { bodyOf, countOf, fieldsOf, loosely, textOf } from "../message";
import { millisOf, timeOf } from "../time";
import type { Format } from "./format";

/** What an application writes when it gives up on a message. */
export const envelope: Format = {
  read(record) {
    if (!("original_message" in record || "originalMessage" in record)) return undefined;
    const field = loosely(record);
    const original = field("originalmessage");
    const inner = loosely(original);
    const retries = loosely(field("retrymetadata"));
    const tries = retries("retryhistory");
    const history = (Array.isArray(tries) ? tries : []).map(loosely).map((tried, at) => ({
      attempt: countOf(tried("attempt")) ?? at + 1,
      durationMs: countOf(tried("durationms")) ?? null,
      error: textOf(tried("error")) ?? "",
    }));
    const stated = textOf(retries("failurereason"));
    const last = history.at(-1)?.error || undefined;
    const origin = textOf(field("sourcequeue", "originalqueue") ?? inner("queue", "topic"));
    return {
      format: "envelope",
      stamp: [stated, history, origin],
      queue: textOf(field("queue")),
      guess: origin && `${origin} dead letters`,
      origin,
      id: textOf(field("messageid") ?? inner("messageid", "id")),
      body: bodyOf(original),
      headers: { ...fieldsOf(inner("headers")), ...fieldsOf(field("headers")) },
      time: timeOf("death", millisOf(field("dlqtimestamp") ?? retries("dlqtimestamp"))),
      // That the retries ran out is true of every one of them. The last error says why.
      reason: /^(?:max|retr|all[_ ])[\w ]*(?:exceeded|exhausted|reached|failed)\W*$/i.test(stated ?? "")
        ? (last ?? stated)
        : (stated ?? last),
      attempts: history.length || countOf(retries("currentattempt")),
      history,
    };
  },
};
