import { toMessageTime, tryParseMillis } from "../formats/time";
import { parseFields, toCount, toFields, toText } from "../message";
import { describeException } from "./exception";
import { type Framework, parseEnvelope } from "./framework";

/** NServiceBus writes a time as 2026-03-01 14:00:00:123456 Z. */
const readTime = (text: string | undefined): number | undefined => tryParseMillis(text?.replace(/:(\d{6}) Z$/, ".$1Z"));

export const nServiceBus: Framework = {
  failureHeaders: /^NServiceBus\.(?:ExceptionInfo\.|(?:FailedQ|TimeOfFailure|FLRetries|Retries(?:\.Timestamp)?)$)/,
  markers: /^NServiceBus\./,
  // SQS allows only ten attributes. So the headers are all in one attribute, or in an envelope around the body.
  unwrap(payload, headers) {
    const attribute = headers["NServiceBus.AmazonSQS.Headers"];
    const { Headers, Body } = parseEnvelope(payload, "Headers");
    if (Object.keys(toFields(Headers)).some((name) => name.startsWith("NServiceBus.")))
      return { headers: toFields(Headers), payload: Buffer.from(toText(Body) ?? "", "base64") };
    return attribute === undefined ? undefined : { headers: parseFields(attribute) };
  },
  read({ headers }) {
    const read = (name: string): string | undefined => toText(headers[`NServiceBus.${name}`]);
    const retries = (toCount(read("Retries")) ?? 0) + (toCount(read("FLRetries")) ?? 0);
    return {
      // Some transports add a machine or a schema after an @.
      origin: read("FailedQ")?.split("@")[0],
      id: read("MessageId"),
      time:
        toMessageTime("death", readTime(read("TimeOfFailure"))) ?? toMessageTime("sending", readTime(read("TimeSent"))),
      reason: describeException(read("ExceptionInfo.ExceptionType"), read("ExceptionInfo.Message")),
      attempts: retries > 0 ? retries + 1 : undefined,
    };
  },
};
