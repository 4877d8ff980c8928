// Reads how one span ended, from its status codes, error types and messages.

import type { SpanKind } from "../../spans/span";
import { LIBRARIES } from "../libraries";
import type { ErrorPattern } from "../libraries/library";
import type { AttributeReader } from "./attribute-reader";
import type { SpanResult } from "./outcomes";

export interface SpanEnding {
  result: SpanResult;
  /** A short name for what went wrong: a status code or an error's type. */
  error: string | null;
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

const KNOWN_ERRORS = (["refused", "unsent", "gaveUp"] as const).map((result) => ({
  result,
  patterns: LIBRARIES.flatMap((library): ErrorPattern[] => library[result] ?? []),
}));

const shortenType = (type: string): string => type.replace(/[`<].*/, "").replace(/.*[.$:]/, "");

function readErrorTypes(reader: AttributeReader): string[] {
  // Node's http instrumentation names nearly every error "Error", and puts its code on the event.
  const types = [reader.text("error.type") ?? [], reader.withEvents("exception.type")].flat();
  return types.sort((a, b) => Number(a === "Error") - Number(b === "Error"));
}

/** Returns the result that the error's type and message show, where a library is known to use them that way. */
function classifyError(reader: AttributeReader): SpanResult | undefined {
  const types = readErrorTypes(reader).map(shortenType);
  const messages = [
    reader.span.statusMessage,
    reader.text("error.message") ?? "",
    ...reader.withEvents("exception.message"),
  ];
  const matches = (pattern: ErrorPattern): boolean =>
    (pattern.types?.some((type) => types.includes(type)) ?? true) &&
    messages.some((text) => pattern.message?.test(text) ?? true);
  const known = KNOWN_ERRORS.find(({ patterns }) => patterns.some(matches))?.result;
  return known ?? (types.some((type) => /time_?out/i.test(type)) ? "gaveUp" : undefined);
}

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
  const code = reader.number("http.response.status_code") || reader.number("error.type");
  return code !== undefined && code >= 100 && code < 600 ? code : undefined;
}

function classifyGrpcCode(code: GrpcCode, reader: AttributeReader, serving: boolean): SpanResult {
  if (code === "RESOURCE_EXHAUSTED") return "refused";
  if (code === "CANCELLED") return "gaveUp";
  if (code === "DEADLINE_EXCEEDED") return serving ? "gateway" : "gaveUp";
  // A caller's UNAVAILABLE may be a refusal, a failed connection or one lost half way.
  if (code === "UNAVAILABLE") return serving ? "refused" : (classifyError(reader) ?? "gaveUp");
  return "failed";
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
    const throttled = httpCode === 400 && kind === "client" && classifyError(reader) === "refused";
    return { result: throttled ? "refused" : classifyHttpStatus(httpCode), error: String(httpCode) };
  }
  if (grpcCode && grpcCode !== "OK")
    return { result: classifyGrpcCode(grpcCode, reader, kind === "server"), error: grpcCode };

  const hasError = status === "error" || (status === "unset" && (reader.text("error.type") || reader.flag("error")));
  if (!hasError) {
    // A cancelled call sets no error. Older tracers, which say http.method, omit the code on success.
    const unanswered =
      kind === "client" && status === "unset" && !httpCode && !grpcCode && reader.text("http.request.method");
    return unanswered ? { result: "gaveUp", error: "no response" } : { result: "ok", error: null };
  }

  const type = readErrorTypes(reader)[0];
  const error = type === "23" ? "TimeoutError" : shortenType(type ?? "") || "error";
  const result = classifyError(reader) ?? (reader.oneOf("breaker.state", ["open"]) ? "refused" : "failed");
  // On a receiving side, a timeout or a failed connection comes from one of the span's own calls. The span itself was
  // reached, and it failed.
  const receiving = kind === "server" || kind === "consumer";
  const answered = httpCode !== undefined && result !== "gaveUp";
  return { result: (receiving && result !== "refused") || answered ? "failed" : result, error };
}
