/** Whether a framework added this header to describe a failure. If a replay kept it, it would mislead the consumer. */
export const isFailureHeader = (name: string): boolean =>
  /^(?:kafka_dlt-|kafka_exception-|kafka_original-|retry_topic-|__connect\.errors\.)/.test(name);
