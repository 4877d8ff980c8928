import type { Library } from "./library";

export const java: Library = {
  name: "Java: HttpClient, OkHttp, Apache, Netty",
  wrappers: ["ExecutionException", "CompletionException", "UncheckedIOException", "RetryableException"],
  unsent: [
    { types: ["ConnectException", "UnknownHostException", "HttpConnectTimeoutException", "AnnotatedConnectException"] },
    { types: ["HttpHostConnectException", "ConnectTimeoutException", "SSLHandshakeException"] },
  ],
  gaveUp: [
    {
      types: [
        "SocketTimeoutException",
        "HttpTimeoutException",
        "InterruptedIOException",
        "ReadTimeoutException",
        "NoHttpResponseException",
      ],
    },
    { types: ["SocketException"], message: /Connection reset|Broken pipe/ },
    { types: ["IOException"], message: /^Canceled|unexpected end of stream|parser received no bytes|EOF reached/ },
  ],
};
