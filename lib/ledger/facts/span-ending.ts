import type { SpanKind } from "../../spans/span";
import { LIBRARIES } from "../libraries";
import type { ErrorSign } from "../libraries/library";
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

const SIGNS = (["refused", "unsent", "gaveUp"] as const).map((result) => ({
  result,
  signs: LIBRARIES.flatMap((library): ErrorSign[] => library[result] ?? []),
}));

const shortType = (type: string): string => type.replace(/[`<].*/, "").replace(/.*[.$:]/, "");

function errorTypesOf(reading: AttributeReader): string[] {
  // Node's http instrumentation names nearly every error "Error", and puts its code on the event.
  const types = [reading.text("error.type") ?? [], reading.withEvents("exception.type")].flat();
  return types.sort((a, b) => Number(a === "Error") - Number(b === "Error"));
}

/** What the error's type and message say, where a library is known to mean something by them. */
function resultOfError(reading: AttributeReader): SpanResult | undefined {
  const types = errorTypesOf(reading).map(shortType);
  const messages = [
    reading.span.statusMessage,
    reading.text("error.message") ?? "",
    ...reading.withEvents("exception.message"),
  ];
  const shows = (sign: ErrorSign): boolean =>
    (sign.types?.some((type) => types.includes(type)) ?? true) &&
    messages.some((text) => sign.message?.test(text) ?? true);
  const known = SIGNS.find(({ signs }) => signs.some(shows))?.result;
  return known ?? (types.some((type) => /time_?out/i.test(type)) ? "gaveUp" : undefined);
}

function grpcCodeOf(reading: AttributeReader): GrpcCode | undefined {
  const described =
    reading.span.status === "error" ? /^(?:\d+ )?([A-Z_]+)(?:$|[:, ])/.exec(reading.span.statusMessage) : null;
  return (
    GRPC_CODES[reading.number("rpc.status_code") ?? -1] ??
    reading.oneOf("rpc.status_code", GRPC_CODES) ??
    GRPC_CODES.slice(1).find((code) => code === reading.text("error.type") || code === described?.[1])
  );
}

export function readHttpStatus(reading: AttributeReader): number | undefined {
  const code = reading.number("http.response.status_code") || reading.number("error.type");
  return code !== undefined && code >= 100 && code < 600 ? code : undefined;
}

function resultOfGrpc(code: GrpcCode, reading: AttributeReader, serving: boolean): SpanResult {
  if (code === "RESOURCE_EXHAUSTED") return "refused";
  if (code === "CANCELLED") return "gaveUp";
  if (code === "DEADLINE_EXCEEDED") return serving ? "gateway" : "gaveUp";
  // A caller's UNAVAILABLE may be a refusal, a failed connection or one lost half way.
  if (code === "UNAVAILABLE") return serving ? "refused" : (resultOfError(reading) ?? "gaveUp");
  return "failed";
}

function resultOfHttp(code: number): SpanResult {
  if (code === 429 || code === 503) return "refused";
  return code === 502 || code === 504 ? "gateway" : "failed";
}

export function readEnding(reading: AttributeReader, kind: SpanKind): SpanEnding {
  const { status } = reading.span;
  const grpcCode = grpcCodeOf(reading);
  const httpCode = readHttpStatus(reading);
  if (httpCode && httpCode >= 400) {
    // AWS answers a throttled request with a 400.
    const throttled = httpCode === 400 && kind === "client" && resultOfError(reading) === "refused";
    return { result: throttled ? "refused" : resultOfHttp(httpCode), error: String(httpCode) };
  }
  if (grpcCode && grpcCode !== "OK")
    return { result: resultOfGrpc(grpcCode, reading, kind === "server"), error: grpcCode };

  const erred = status === "error" || (status === "unset" && (reading.text("error.type") || reading.flag("error")));
  if (!erred) {
    // A cancelled call sets no error. Older tracers, which say http.method, omit the code on success.
    const unanswered =
      kind === "client" && status === "unset" && !httpCode && !grpcCode && reading.text("http.request.method");
    return unanswered ? { result: "gaveUp", error: "no response" } : { result: "ok", error: null };
  }

  const type = errorTypesOf(reading)[0];
  const error = type === "23" ? "TimeoutError" : shortType(type ?? "") || "error";
  const result = resultOfError(reading) ?? (reading.oneOf("breaker.state", ["open"]) ? "refused" : "failed");
  // On a receiving side, a timeout or a failed connection is one of its own calls: the span still shows how it ended.
  const receiving = kind === "server" || kind === "consumer";
  const answered = httpCode !== undefined && result !== "gaveUp";
  return { result: (receiving && result !== "refused") || answered ? "failed" : result, error };
}
