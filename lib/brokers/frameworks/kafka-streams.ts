import { describeException } from "./exception";
import { type Framework, readKafkaSource } from "./framework";

/** The dead-letter queue of Kafka Streams, from Kafka 4.2. */
export const kafkaStreams: Framework = {
  failureHeaders: /^__streams\.errors\./,
  read: ({ headers }) => ({
    ...readKafkaSource(headers, "__streams.errors."),
    keepsTimestamp: true,
    reason: describeException(
      headers["__streams.errors.exception"],
      headers["__streams.errors.message"],
      headers["__streams.errors.stacktrace"],
    ),
  }),
};
