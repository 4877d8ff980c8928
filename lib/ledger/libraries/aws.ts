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
    ...["rpc.system", "rpc.system.name"].flatMap((key) =>
      (["callee", "system"] as const).map((captures) => ({
        values: { [key]: /^aws-api$/ },
        name: /^(.+?)\.\w+$/,
        means: { throttlesWith400: true as const },
        captures,
      })),
    ),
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
    // The SDK for Go wraps the error, so that only the message has its name.
    { message: /\b(?:Throttling|ProvisionedThroughputExceeded|TooManyRequests)Exception\b|RequestLimitExceeded/ },
  ],
};
