import { tryParseMillis } from "../formats/time";
import { toBody, toCount, toFields, toText } from "../message";
import { type Framework, parseEnvelope } from "./framework";

/**
 * Version 2 of Celery's message protocol. Celery writes no error on a message. Its counter is called `retries`, which
 * any application may also use, so that is not listed as a failure header.
 */
export const celery: Framework = {
  markers: /^task$/,
  // On a broker without headers, such as SQS, the whole message is JSON, and that JSON may be in base64.
  unwrap(payload) {
    const json = payload.toString("latin1", 0, 3) === "eyJ" ? Buffer.from(payload.toString(), "base64") : payload;
    const { headers, body, properties } = parseEnvelope(json, "delivery_info");
    if (typeof body !== "string" || !("task" in toFields(headers))) return undefined;
    const isEncoded = toFields(properties).body_encoding === "base64";
    return { headers: toFields(headers), payload: isEncoded ? Buffer.from(body, "base64") : toBody(body) };
  },
  read({ headers: { lang, id, retries, expires } }) {
    if ((lang ?? retries) === undefined) return undefined;
    const retried = toCount(retries);
    return {
      id: toText(id),
      // A task that expired in its queue was never delivered, so only retries prove a delivery.
      attempts: retried && retried + 1,
      deadline: tryParseMillis(toText(expires)),
    };
  },
};
