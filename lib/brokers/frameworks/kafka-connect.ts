import { describeException } from "./exception";
import { type Framework, readKafkaSource } from "./framework";

/** Kafka Connect writes these headers only if errors.deadletterqueue.context.headers.enable is set. */
export const kafkaConnect: Framework = {
  failureHeaders: /^__connect\.errors\./,
  read: ({ headers, firstHeaders }) => ({
    ...readKafkaSource(firstHeaders, "__connect.errors."),
    keepsTimestamp: true,
    reason: describeException(
      headers["__connect.errors.exception.class.name"],
      headers["__connect.errors.exception.message"],
      headers["__connect.errors.exception.stacktrace"],
    ),
  }),
};
