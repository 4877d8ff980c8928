import type { Library } from "./library";

export const java: Library = {
  name: "Java",
  unsent: [{ types: ["ConnectException", "UnknownHostException", "HttpConnectTimeoutException"] }],
  gaveUp: [
    { types: ["SocketTimeoutException", "HttpTimeoutException", "InterruptedIOException", "ReadTimeoutException"] },
    { types: ["SocketException"], message: /Connection reset|Broken pipe/ },
  ],
};
