const { BullMQOtel } = require("bullmq-otel");

/** The options that queues and workers share. */
exports.queueOptions = {
  connection: { url: process.env.QUEUE_URL },
  ...(process.env.QUEUE_TELEMETRY !== "off" && { telemetry: new BullMQOtel({ tracerName: "bullmq" }) }),
};
