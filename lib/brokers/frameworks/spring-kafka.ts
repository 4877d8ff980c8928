import { toCount, toText } from "../message";
import { describeException } from "./exception";
import { type Framework, readKafkaSource } from "./framework";

/** Spring for Apache Kafka. Its dead-letter publisher begins names with `kafka_dlt-`, and its retry topics with `kafka_`. */
export const springKafka: Framework = {
  failureHeaders: /^(?:kafka_(?:dlt-|(?:key-)?exception-|original-|deliveryAttempt$)|retry_topic-)/,
  binaryNumbers:
    /^(?:kafka_(?:dlt-)?original-(?:partition|offset|timestamp)|kafka_deliveryAttempt|retry_topic-(?:attempts|\w+-timestamp))$/,
  read({ headers, firstHeaders }) {
    const exception = (part: string): unknown =>
      headers[`kafka_dlt-exception-${part}`] ??
      headers[`kafka_exception-${part}`] ??
      headers[`kafka_dlt-key-exception-${part}`];
    // The header of retry topics has the number of the next try.
    const tried = (toCount(headers["retry_topic-attempts"]) ?? 0) - 1;
    return {
      // Each retry topic adds its own headers. The first header of a name says where the message began.
      ...(readKafkaSource(firstHeaders, "kafka_original-") ?? readKafkaSource(firstHeaders, "kafka_dlt-original-")),
      group: toText(firstHeaders["kafka_dlt-original-consumer-group"]),
      reason: describeException(
        exception("cause-fqcn") ?? exception("fqcn"),
        exception("message"),
        exception("stacktrace"),
      ),
      attempts: toCount(Math.max(tried, toCount(headers.kafka_deliveryAttempt) ?? 0)),
    };
  },
};
