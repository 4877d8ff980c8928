import type { Library } from "./library";

export const sqs: Library = {
  name: "Amazon SQS",
  spans: [
    {
      kind: "client",
      values: { "rpc.method": /^(?:DeleteMessage|ChangeMessageVisibility)(?:Batch)?$/ },
      means: { role: "overhead" },
    },
    { kind: "client", values: { "rpc.method": /^DeleteMessage$/ }, means: { acknowledges: true } },
    // These spans follow a loop over the received messages, and the instrumentation does not see errors in the loop's
    // body.
    { scope: /aws-sdk|boto3sqs/, kind: "consumer", means: { hidesFailure: true } },
    { values: { "rpc.method": /^(?:GetQueueUrl|GetQueueAttributes)$/ }, means: { role: "routine" } },
    // botocore reports both ends as plain calls.
    { kind: "client", name: /^SQS\.SendMessage$/i, means: { kind: "producer" } },
    { kind: "client", name: /^SQS\.ReceiveMessage$/i, means: { kind: "consumer", role: "receive" } },
  ],
};
