import type { Library } from "./library";

export const node: Library = {
  name: "Node.js: http, undici, got, axios",
  spans: [{ scope: /^@opentelemetry\/instrumentation-http$/, kind: "server", means: { endsAtHangUp: true } }],
  unsent: [
    { types: ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT", "ConnectTimeoutError"] },
    { message: /^(?:connect ECONNREFUSED|getaddrinfo (?:ENOTFOUND|EAI_AGAIN))/ },
    { message: /^Timeout awaiting '(?:lookup|connect|secureConnect)'/ },
  ],
  gaveUp: [
    { types: ["ECONNRESET", "EPIPE", "ETIMEDOUT", "ECONNABORTED", "ERR_CANCELED", "AbortError", "ABORT_ERR"] },
    { types: ["UND_ERR_HEADERS_TIMEOUT", "UND_ERR_BODY_TIMEOUT", "UND_ERR_SOCKET", "UND_ERR_ABORTED", "SocketError"] },
    // The codes of DOMException's AbortError and TimeoutError, which fetch reports in place of their names.
    { types: ["20", "23"] },
    { message: /^socket hang up/ },
  ],
};
