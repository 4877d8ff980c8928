import { toMessageTime, tryParseMillis } from "../formats/time";
import { toBody, toCount, toFields, toText } from "../message";
import { describeException } from "./exception";
import { type Framework, parseEnvelope } from "./framework";

const ERROR_MESSAGE = /^error[-_. ]?message$/i;

/**
 * AWS Lambda writes the attribute ErrorMessage on a dead letter, and EventBridge writes ERROR_MESSAGE. Lambda sends a
 * record of the whole invocation to an on-failure destination.
 */
export const lambda: Framework = {
  markers: ERROR_MESSAGE,
  unwrap(payload) {
    const { timestamp, requestContext, requestPayload, responsePayload } = parseEnvelope(payload, "requestPayload");
    const { requestId, functionArn, condition, approximateInvokeCount } = toFields(requestContext);
    if (condition === undefined) return undefined;
    const { errorType, errorMessage } = toFields(responsePayload);
    const ErrorMessage = describeException(errorType, errorMessage) ?? condition;
    return {
      headers: { RequestID: requestId, ErrorMessage, functionArn, approximateInvokeCount, timestamp },
      payload: toBody(requestPayload),
    };
  },
  read({ headers }) {
    const name = Object.keys(headers).find((each) => ERROR_MESSAGE.test(each));
    const attempts = toCount(headers.approximateInvokeCount);
    return {
      reason: name && toText(headers[name]),
      attempts,
      time: attempts ? toMessageTime("death", tryParseMillis(headers.timestamp)) : undefined,
    };
  },
};
