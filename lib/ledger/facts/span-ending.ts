// Reads how one span ended, from its status codes, error types and messages.

import type { SpanKind } from "../../spans/span";
import type { AttributeReader } from "./attribute-reader";
import type { SpanResult } from "./outcomes";
import { readError } from "./span-error";

export interface SpanEnding {
  result: SpanResult;
  /** A short name for what went wrong: a status code or an error's type. */
  error: string | null;
  /** The span ended with an answer which says that the request itself was wrong, such as a 404. */
  clientError?: boolean;
  /** A time limit ran out, although the result is not `gaveUp`. */
  timeout?: boolean;
  /** The call was not made. */
  skipped?: boolean;
}

const GRPC_CODES = [
  "OK",
  "CANCELLED",
  "UNKNOWN",
  "INVALID_ARGUMENT",
  "DEADLINE_EXCEEDED",
  "NOT_FOUND",
  "ALREADY_EXISTS",
  "PERMISSION_DENIED",
  "RESOURCE_EXHAUSTED",
  "FAILED_PRECONDITION",
  "ABORTED",
  "OUT_OF_RANGE",
  "UNIMPLEMENTED",
  "INTERNAL",
  "UNAVAILABLE",
  "DATA_LOSS",
  "UNAUTHENTICATED",
] as const;
type GrpcCode = (typeof GRPC_CODES)[number];

/** A server answers with these codes when the request itself is wrong, as it does with an HTTP 4xx. */
const GRPC_CLIENT_ERRORS: GrpcCode[] = [
  "INVALID_ARGUMENT",
  "NOT_FOUND",
  "ALREADY_EXISTS",
  "PERMISSION_DENIED",
  "FAILED_PRECONDITION",
  "OUT_OF_RANGE",
  "UNAUTHENTICATED",
];
/** These 4xx codes mean a timeout, a refusal and a caller that left, so they are not answers to the request. */
const HTTP_NON_ANSWERS = [408, 429, 499];

function readGrpcCode(reader: AttributeReader): GrpcCode | undefined {
  const described =
    reader.span.status === "error" ? /^(?:\d+ )?([A-Z_]+)(?:$|[:, ])/.exec(reader.span.statusMessage) : null;
  return (
    GRPC_CODES[reader.number("rpc.status_code") ?? -1] ??
    reader.oneOf("rpc.status_code", GRPC_CODES) ??
    GRPC_CODES.slice(1).find((code) => code === reader.text("error.type") || code === described?.[1])
  );
}

export function readHttpStatus(reader: AttributeReader): number | undefined {
  const code =
    reader.number("http.response.status_code") ||
    (reader.text("db.system.name") ? undefined : reader.number("error.type"));
  return code !== undefined && code >= 100 && code < 600 ? code : undefined;
}

function classifyGrpcCode(code: GrpcCode, reader: AttributeReader, serving: boolean): SpanResult {
  if (code === "RESOURCE_EXHAUSTED") return "refused";
  if (code === "CANCELLED") return "gaveUp";
  if (code === "DEADLINE_EXCEEDED") return serving ? "gateway" : "gaveUp";
  // A caller's UNAVAILABLE may be a refusal, a failed connection or one lost half way.
  if (code !== "UNAVAILABLE") return "failed";
  const means = serving ? "refused" : readError(reader).means;
  return means === "refused" || means === "unsent" ? means : "gaveUp";
}

function classifyHttpStatus(code: number): SpanResult {
  if (code === 429 || code === 503) return "refused";
  return code === 502 || code === 504 ? "gateway" : "failed";
}

export function readEnding(reader: AttributeReader, kind: SpanKind): SpanEnding {
  const { status } = reader.span;
  const grpcCode = readGrpcCode(reader);
  const httpCode = readHttpStatus(reader);
  if (httpCode && httpCode >= 400) {
    // AWS answers a throttled request with a 400.
    const throttled = httpCode === 400 && kind === "client" && readError(reader).means === "refused";
    // Many pools have no span, so only the exception on the request shows that the pool ran out.
    const thrown = httpCode === 500 && kind === "server" ? readError(reader) : undefined;
    if (thrown?.timeout && thrown.means === "unsent") return { result: "failed", error: thrown.name, timeout: true };
    const clientError = httpCode < 500 && !HTTP_NON_ANSWERS.includes(httpCode);
    return { result: throttled ? "refused" : classifyHttpStatus(httpCode), error: String(httpCode), clientError };
  }
  if (grpcCode && grpcCode !== "OK") {
    const result = classifyGrpcCode(grpcCode, reader, kind === "server");
    return { result, error: grpcCode, clientError: GRPC_CLIENT_ERRORS.includes(grpcCode) };
  }

  // A Go handler that panics leaves an exception, and neither a status nor a status code.
  const crashed =
    kind === "server" &&
    !httpCode &&
    reader.text("http.request.method") &&
    reader.span.events.some(({ name }) => name === "exception");
  const hasError =
    crashed || status === "error" || (status === "unset" && (reader.text("error.type") || reader.flag("error")));
  if (!hasError) {
    // A cancelled call sets no error. Older tracers, which say http.method, omit the code on success.
    const unanswered =
      kind === "client" && status === "unset" && !httpCode && !grpcCode && reader.text("http.request.method");
    return unanswered ? { result: "gaveUp", error: "no response" } : { result: "ok", error: null };
  }

  return readErrorEnding(reader, kind, httpCode !== undefined);
}

function readErrorEnding(reader: AttributeReader, kind: SpanKind, hasStatusCode: boolean): SpanEnding {
  const { name: error, means, timeout } = readError(reader);
  // A handler that lets a cache miss escape has failed, so only the call itself is excused.
  if (means === "benign" || means === "skipped")
    return kind === "client"
      ? { result: "ok", error: null, skipped: means === "skipped" }
      : { result: "failed", error };
  const result = means ?? (reader.oneOf("breaker.state", ["open"]) ? "refused" : "failed");
  // On a receiving side, a timeout or a failed connection comes from one of the span's own calls. The span itself was
  // reached, and it failed.
  const receiving = kind === "server" || kind === "consumer";
  const answered = hasStatusCode && result !== "gaveUp";
  return (receiving && result !== "refused") || answered ? { result: "failed", error } : { result, error, timeout };
}
