import { type Fields, toBody, toFields, toText } from "../message";
import { type Framework, parseEnvelope, type Unwrapped } from "./framework";

/** Returns undefined unless these are the fields of a notification. */
export function readNotification({ TopicArn, Message, MessageAttributes }: Fields): Unwrapped | undefined {
  if (typeof TopicArn !== "string" || Message === undefined) return undefined;
  const attributes = Object.entries(toFields(MessageAttributes)).map(([name, attribute]) => {
    const { Type, Value } = toFields(attribute);
    return [name, Type === "Binary" ? Buffer.from(toText(Value) ?? "", "base64") : Value];
  });
  return { headers: { ...Object.fromEntries(attributes), TopicArn }, payload: toBody(Message) };
}

/** Without raw message delivery, SNS puts the message and its attributes in an envelope. */
export const sns: Framework = {
  unwrap(payload) {
    const envelope = parseEnvelope(payload, "TopicArn");
    // The dead letter of a Lambda function that a topic invoked is the function's event.
    const { Records } = envelope;
    const isEvent = Array.isArray(Records) && Records.length === 1;
    return readNotification(isEvent ? toFields(toFields(Records[0]).Sns) : envelope);
  },
};
