import type { Library } from "./library";

export const spring: Library = {
  name: "Spring",
  wrappers: [
    "ResourceAccessException",
    "WebClientRequestException",
    "ListenerExecutionFailedException",
    "CannotGetJdbcConnectionException",
  ],
  // Unless its cause shows that the request was never sent, a call with an I/O error may have been carried out.
  gaveUp: [{ types: ["ResourceAccessException", "WebClientRequestException"] }],
  spans: [
    // Before Spring Kafka 4 a listener's span is named as a receive, but it covers the handler.
    { kind: "consumer", has: ["spring.kafka.listener.id"], means: { role: "work" } },
    { kind: "consumer", has: ["spring.rabbit.listener.id"], means: { role: "work" } },
    { scope: /spring-scheduling/, means: { background: "schedule" } },
    { kind: "internal", name: /^task /, has: ["code.function"], means: { background: "schedule" } },
  ],
};
