import { T0 } from "./spans";

/** Builds an application's envelope for a message of the queue "orders", which died `at` ms after T0. */
export const envelope = (reason, { id = "m1", at = 1000, tries = 1, ...message } = {}) => ({
  source_queue: "orders",
  original_message: { id, ...message },
  retry_metadata: { max_attempts: tries, current_attempt: tries, failure_reason: reason },
  dlq_timestamp: new Date(T0 + at).toISOString(),
});
