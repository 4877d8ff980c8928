import { joinDistinct } from "../../text/join-distinct";
import { toCount, toText } from "../message";
import { describeException } from "./exception";
import { type Framework, readKafkaSource } from "./framework";

/** SmallRye Reactive Messaging, which Quarkus uses. It has a dead-letter strategy and a strategy of retry topics. */
export const smallRye: Framework = {
  failureHeaders:
    /^(?:dead-letter-(?:reason|cause|topic|partition|offset|(?:exception|cause)-class-name)$|delayed-retry-|deserialization-failure-)/,
  binaryNumbers: /^delayed-retry-(?:count|[\w-]+-timestamp)$/,
  read({ headers, firstHeaders }) {
    const describe = (prefix: string): string | undefined => {
      const own = describeException(headers[`${prefix}exception-class-name`], headers[`${prefix}reason`]);
      const cause = describeException(headers[`${prefix}cause-class-name`], headers[`${prefix}cause`]);
      return joinDistinct([own, cause]) || undefined;
    };
    return {
      origin: toText(headers["deserialization-failure-topic"]),
      ...(readKafkaSource(firstHeaders, "delayed-retry-") ?? readKafkaSource(headers, "dead-letter-")),
      reason: describe("dead-letter-") ?? describe("delayed-retry-") ?? describe("deserialization-failure-"),
      attempts: toCount(headers["delayed-retry-count"]),
    };
  },
};
