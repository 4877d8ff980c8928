import type { Library } from "./library";

export const aws: Library = {
  name: "AWS SDK",
  counters: [{ key: "operation.attempt", first: 1 }],
  hiddenRetries: { key: "retry_attempts" },
  spans: [
    // The SDK for Go sets no status on an Attempt span or on a DoHTTPRequest span.
    { scope: /aws-sdk-go-v2/, name: /^Attempt$/, means: { result: "silent" } },
    {
      scope: /aws-sdk-go-v2/,
      name: /^DoHTTPRequest$/,
      values: { "http.status_code": /^$/ },
      means: { result: "gaveUp", error: "no response" },
    },
    { scope: /aws-sdk-go-v2/, name: /^DoHTTPRequest$/, means: { kind: "client" } },
    {
      values: { "rpc.system": /^aws-api$/, "rpc.service": /^(.+)$/ },
      name: /^(.+?)\.\w+$/,
      means: {},
      captures: "callee",
    },
  ],
  refused: [
    {
      types: [
        "ThrottlingException",
        "ProvisionedThroughputExceededException",
        "RequestLimitExceeded",
        "TooManyRequestsException",
      ],
    },
  ],
};
