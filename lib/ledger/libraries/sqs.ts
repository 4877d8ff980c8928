import type { Library } from "./library";

export const sqs: Library = {
  name: "Amazon SQS",
  spans: [
    {
      kind: "client",
      values: { "rpc.method": /^(?:SQS\/)?(?:DeleteMessage|ChangeMessageVisibility)(?:Batch)?$/ },
      means: { role: "overhead" },
    },
    { kind: "client", values: { "rpc.method": /^(?:SQS\/)?DeleteMessage$/ }, means: { acknowledges: true } },
    // These spans follow a loop over the received messages, and the instrumentation does not see errors in the loop's
    // body.
    { scope: /aws-sdk|boto3sqs/, kind: "consumer", means: { hidesFailure: true } },
    { values: { "rpc.method": /^(?:SQS\/)?(?:GetQueueUrl|GetQueueAttributes)$/ }, means: { role: "routine" } },
    // otelaws puts the URL of the queue in the address.
    {
      kind: "client",
      values: { "server.address": /^https?:.*\/([^/]+)$/, "messaging.system.name": /^aws.sqs$/ },
      means: {},
      captures: "destination",
    },
    // botocore and otelaws report both ends as plain calls.
    { kind: "client", name: /^SQS\.SendMessage$/i, means: { kind: "producer" } },
    { kind: "client", name: /^SQS\.ReceiveMessage$/i, means: { kind: "consumer", role: "receive" } },
  ],
};
