// Builds records as brokers' tools export them.
import { T0 } from "./spans";

export const jsonLines = (...records) => records.map((record) => JSON.stringify(record)).join("\n");
export const iso = (time) => new Date(time).toISOString();
export const base64 = (text) => Buffer.from(text).toString("base64");

/** A big-endian number, with one character for each byte. */
export const bigEndian = (bytes, value) =>
  Buffer.from(value.toString(16).padStart(2 * bytes, "0"), "hex").toString("latin1");

/** Each of these writes one message with these headers and this body, which was sent a minute before T0. */
export const CARRIERS = {
  RabbitMQ: (headers, body = "{}") => [
    {
      payload: body,
      payload_encoding: "string",
      exchange: "errors",
      routing_key: "",
      properties: { timestamp: T0 / 1000 - 60, headers },
    },
  ],
  SQS: (headers, body = "{}") => ({
    Messages: [
      {
        MessageId: "broker-id",
        ReceiptHandle: "r",
        Body: body,
        Attributes: { SentTimestamp: String(T0 - 60_000) },
        MessageAttributes: Object.fromEntries(
          Object.entries(headers).map(([name, value]) => [name, { DataType: "String", StringValue: String(value) }]),
        ),
      },
    ],
  }),
  "Service Bus": (headers, body = "{}") => [
    {
      messageId: "broker-id",
      body,
      sequenceNumber: 4,
      enqueuedTimeUtc: iso(T0 - 60_000),
      applicationProperties: headers,
    },
  ],
};

export const rpkRecord = (headers, more = {}) => ({
  topic: "orders-dlt",
  key: "k1",
  value: '{"city":"Zürich"}',
  headers: Object.entries(headers).map(([key, value]) => ({ key, value })),
  timestamp: T0,
  partition: 0,
  offset: 3,
  ...more,
});

/** kcat writes the bytes of headers raw. */
export const kcatLine = (headers, more = {}) =>
  Buffer.from(
    jsonLines({
      topic: "orders-dlt",
      partition: 0,
      offset: 3,
      tstype: "create",
      ts: T0,
      headers: Object.entries(headers).flat(),
      key: "k1",
      payload: Buffer.from('{"city":"Zürich"}').toString("latin1"),
      ...more,
    }),
    "latin1",
  );
