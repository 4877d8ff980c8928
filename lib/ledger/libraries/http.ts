import type { Library } from "./library";

export const http: Library = {
  name: "OpenTelemetry HTTP conventions",
  counters: [
    { key: "http.request.resend_count", first: 0 },
    { key: "http.resend_count", first: 0 },
    { key: "http.retry_count", first: 0 },
  ],
};
