import type { Library } from "./library";

export const sqs: Library = {
  name: "Amazon SQS",
  spans: [
    {
      kind: "client",
      values: { "rpc.method": /^(?:DeleteMessage|ChangeMessageVisibility)(?:Batch)?$/ },
      means: { role: "chore" },
    },
    { values: { "rpc.method": /^(?:GetQueueUrl|GetQueueAttributes)$/ }, means: { role: "upkeep" } },
    // botocore reports both ends as plain calls.
    { kind: "client", name: /^SQS\.SendMessage$/i, means: { kind: "producer" } },
    { kind: "client", name: /^SQS\.ReceiveMessage$/i, means: { kind: "consumer", role: "receive" } },
  ],
};
