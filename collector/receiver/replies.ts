import protobuf from "protobufjs";
import { createCodec } from "../../lib/spans/protobuf";
import type { Refusal } from "./refusal";

export const { root: replyTypes } = protobuf.parse(`
  syntax = "proto2";
  message Response { optional PartialSuccess partial_success = 1; }
  message PartialSuccess { optional int64 rejected = 1; optional string error_message = 2; }
  message Status { optional int32 code = 1; optional string message = 2; repeated Any details = 3; }
  message Any { optional string type_url = 1; optional bytes value = 2; }
  message RetryInfo { optional Duration retry_delay = 1; }
  message Duration { optional int64 seconds = 1; }
`);
const encode = (type: string, message: object): Buffer => createCodec(replyTypes.lookupType(type)).encode(message);

export type Encoding = "protobuf" | "json";
export type Signal = "traces" | "metrics" | "logs";

/** How many items of an accepted request were rejected, and why. OTLP calls this a partial success. */
export interface Receipt {
  rejected: number;
  errorMessage: string;
}

const REJECTED: Record<Signal, string> = {
  traces: "rejectedSpans",
  metrics: "rejectedDataPoints",
  logs: "rejectedLogRecords",
};

export function encodeSuccess({ rejected, errorMessage }: Receipt, signal: Signal, encoding: Encoding): Buffer {
  if (encoding === "protobuf")
    return encode("Response", rejected ? { partialSuccess: { rejected, errorMessage } } : {});
  return Buffer.from(
    JSON.stringify(rejected ? { partialSuccess: { [REJECTED[signal]]: String(rejected), errorMessage } } : {}),
  );
}

/** Encodes a refusal as a `google.rpc.Status`. */
export function encodeRefusal(
  { grpc: code, message, retryAfterSeconds: seconds }: Refusal,
  encoding: Encoding,
): Buffer {
  if (encoding === "json") return Buffer.from(JSON.stringify({ code, message }));
  const retry = {
    typeUrl: "type.googleapis.com/google.rpc.RetryInfo",
    value: encode("RetryInfo", { retryDelay: { seconds } }),
  };
  return encode("Status", { code, message, details: seconds ? [retry] : [] });
}
