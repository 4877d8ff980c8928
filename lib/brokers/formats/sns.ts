import { addFrameworkFacts } from "../frameworks";
import { readNotification } from "../frameworks/sns";
import { toBody, toFields, toText } from "../message";
import type { ExportFormat } from "./format";
import { toMessageTime, tryParseMillis } from "./time";

/** A notification from an SNS topic that collects dead letters, alone or in a Lambda event. */
export const sns: ExportFormat = {
  lists: ["Records"],
  read(record) {
    const fields = toFields(record.Sns ?? record);
    const notification = readNotification(fields);
    return (
      notification &&
      addFrameworkFacts({
        format: "sns",
        stamp: [],
        queue: toText(fields.TopicArn)?.split(":").at(-1),
        id: toText(fields.MessageId),
        body: toBody(fields.Message),
        headers: notification.headers,
        time: toMessageTime("death", tryParseMillis(fields.Timestamp)),
      })
    );
  },
};
