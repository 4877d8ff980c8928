// The replies of OTLP. The receiver writes them, and the forwarder reads them.
import protobuf from "protobufjs";
import type { Signal } from "../../lib/config/forward";
import { createCodec } from "../../lib/spans/protobuf";
import type { Refusal } from "./refusal";

export const { root: replyTypes } = protobuf.parse(`
  syntax = "proto2";
  message Response { optional PartialSuccess partial_success = 1; }
  message PartialSuccess { optional int64 rejected = 1; optional string error_message = 2; }
  message Status { optional int32 code = 1; optional string message = 2; repeated Any details = 3; }
  message Any { optional string type_url = 1; optional bytes value = 2; }
  message RetryInfo { optional Duration retry_delay = 1; }
  message Duration { optional int64 seconds = 1; optional int32 nanos = 2; }
`);
const encode = (type: string, message: object): Buffer => createCodec(replyTypes.lookupType(type)).encode(message);

const RETRY_INFO = "type.googleapis.com/google.rpc.RetryInfo";

export type Encoding = "protobuf" | "json";

export const CONTENT_TYPES: Record<Encoding, string> = { protobuf: "application/x-protobuf", json: "application/json" };

export const GRPC_PATHS: Record<Signal, string> = {
  traces: "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
  metrics: "/opentelemetry.proto.collector.metrics.v1.MetricsService/Export",
  logs: "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
};

export function parseContentType(header: string | undefined): Encoding | undefined {
  const type = header?.split(";")[0]?.trim().toLowerCase();
  if (type === CONTENT_TYPES.json) return "json";
  return type === CONTENT_TYPES.protobuf || type === "application/protobuf" ? "protobuf" : undefined;
}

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
    typeUrl: RETRY_INFO,
    value: encode("RetryInfo", { retryDelay: { seconds } }),
  };
  return encode("Status", { code, message, details: seconds ? [retry] : [] });
}

/** Returns undefined unless the body is a message of that type. A proxy may answer in a form of its own. */
function decode<T>(type: string, body: Uint8Array, encoding: Encoding | undefined): T | undefined {
  const layout = replyTypes.lookupType(type);
  try {
    if (encoding === "json") return JSON.parse(body.toString());
    return encoding && (layout.toObject(layout.decode(body), { longs: Number }) as T);
  } catch {
    return undefined;
  }
}

export function decodeSuccess(body: Buffer, signal: Signal, encoding: Encoding | undefined): Receipt {
  const partial = decode<{ partialSuccess?: Record<string, unknown> }>("Response", body, encoding)?.partialSuccess;
  return {
    rejected: Math.max(0, Number(partial?.rejected ?? partial?.[REJECTED[signal]]) || 0),
    errorMessage: String(partial?.errorMessage ?? ""),
  };
}

/** Reads a `google.rpc.Status`. Any other body is taken for the message itself. */
export function decodeRefusal(
  body: Buffer,
  encoding: Encoding | undefined,
): { message: string; retryAfterMs?: number } {
  const status = decode<{ message?: unknown; details?: { typeUrl: string; value?: Uint8Array }[] }>(
    "Status",
    body,
    encoding,
  );
  const message = String(status?.message ?? (status && encoding === "protobuf" ? "" : body));
  const retry = encoding === "protobuf" ? status?.details?.find(({ typeUrl }) => typeUrl === RETRY_INFO) : undefined;
  if (!retry) return { message };
  const { seconds = 0, nanos = 0 } =
    decode<{ retryDelay?: { seconds?: number; nanos?: number } }>("RetryInfo", retry.value ?? Buffer.alloc(0), encoding)
      ?.retryDelay ?? {};
  return { message, retryAfterMs: seconds * 1000 + nanos / 1e6 };
}
