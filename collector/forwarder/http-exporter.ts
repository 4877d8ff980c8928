import { once } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { promisify } from "node:util";
import { constants, gzip } from "node:zlib";
import type { Destination, Signal } from "../../lib/config/forward";
import { CONTENT_TYPES, decodeRefusal, decodeSuccess, parseContentType } from "../receiver/replies";
import type { Exporter, ExportFailure, ExportRequest, ExportResult, TlsFiles } from "./exporter";

const MAX_REPLY_BYTES = 64 * 1024;
const compress = promisify(gzip);

function classifyStatus(status: number): ExportFailure["kind"] {
  if ([429, 502, 503, 504].includes(status)) return "unavailable";
  if (status < 400 || [401, 403, 404, 405, 407, 415].includes(status)) return "misconfigured";
  return status === 413 ? "tooLarge" : "refused";
}

/** The header holds either seconds or a date. */
const parseRetryAfter = (header = ""): number | undefined =>
  (/^\d+$/.test(header) ? 1000 * Number(header) : Date.parse(header) - Date.now()) || undefined;

/** The configured address may already end in the path of a signal, as a vendor's instructions often do. */
function buildUrl(base: string, signal: Signal): URL {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/(?:\/v1\/(?:traces|metrics|logs))?\/*$/, "")}/v1/${signal}`;
  return url;
}

async function readReply(response: IncomingMessage): Promise<Buffer> {
  let reply = Buffer.alloc(0);
  for await (const chunk of response) {
    reply = Buffer.concat([reply, chunk]);
    if (reply.length > MAX_REPLY_BYTES) break;
  }
  return reply;
}

async function toResult(response: IncomingMessage, signal: Signal): Promise<ExportResult> {
  const { statusCode = 0, headers } = response;
  const [reply, encoding] = [await readReply(response), parseContentType(headers["content-type"])];
  if (statusCode >= 200 && statusCode < 300)
    // A dashboard or a sign-in page answers 200 to any path, and keeps nothing.
    return /^\s*<(?:!doctype html|html)/i.test(reply.toString("latin1", 0, 100))
      ? { kind: "misconfigured", cause: "it answered with a web page, so the address is not an OTLP endpoint" }
      : { kind: "accepted", ...decodeSuccess(reply, signal, encoding) };
  const message = decodeRefusal(reply, encoding).message;
  return {
    kind: classifyStatus(statusCode),
    cause: `it answered ${statusCode}${message && ` (${message.trim()})`}`,
    retryAfterMs: parseRetryAfter(headers["retry-after"]),
  };
}

function describeError({ name, code, message }: NodeJS.ErrnoException): string {
  if (name === "AbortError") return "it did not answer in time";
  if (code?.startsWith("HPE_")) return "it does not speak HTTP/1.1. If the port is for gRPC, set protocol: grpc";
  return `it could not be reached (${message || code})`;
}

export function openHttpExporter({ url, headers, compression }: Destination, tls: TlsFiles): Exporter {
  const transport = new URL(url).protocol === "https:" ? https : http;
  const agent = new transport.Agent({ keepAlive: true, timeout: 30_000, ...tls });
  const send = async ({ signal, body, encoding, timeoutMs }: ExportRequest): Promise<ExportResult> => {
    const sent = compression === "gzip" ? await compress(body, { level: constants.Z_BEST_SPEED }) : body;
    const request = transport.request(buildUrl(url, signal), {
      method: "POST",
      agent,
      signal: AbortSignal.timeout(timeoutMs),
      headers: {
        "user-agent": "goodput",
        ...headers,
        "content-type": CONTENT_TYPES[encoding],
        ...(compression === "gzip" && { "content-encoding": "gzip" }),
      },
    });
    // A server may answer and close before it has read the body. The error of that write comes after the answer.
    request.on("error", () => {});
    const [response] = await once(request.end(sent), "response");
    return toResult(response, signal);
  };
  return {
    send: (request) => send(request).catch((error) => ({ kind: "unavailable", cause: describeError(error) })),
    close: () => agent.destroy(),
  };
}
