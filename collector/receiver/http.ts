import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { sum } from "../../lib/collections";
import type { Signal } from "../../lib/config/forward";
import type { Config } from "../../lib/config/schema";
import { noteDiscardedBytes } from "../garbage";
import { ALIVE, findHostRefusal } from "../gate/guard";
import { createServerWithTls, type Security } from "../gate/security";
import { loadDecompressor } from "./decompress";
import type { MemoryReservation, Receiver } from "./receiver";
import { MAX_BODY_BYTES, Refusal, tooLarge } from "./refusal";
import { CONTENT_TYPES, type Encoding, encodeRefusal, encodeSuccess, parseContentType } from "./replies";
import type { CheckSender } from "./senders";

const ZIPKIN_PATH = "/api/v2/spans";
const ROUTE = /^\/+v1\/(traces|metrics|logs)\/?(?:\?|$)/;

const readSignal = ({ url = "" }: IncomingMessage): Signal | undefined =>
  url.startsWith(ZIPKIN_PATH) ? "traces" : (ROUTE.exec(url)?.[1] as Signal | undefined);

const readEncoding = ({ headers }: IncomingMessage): Encoding | undefined => parseContentType(headers["content-type"]);

function readBody(request: IncomingMessage, reservation: MemoryReservation): Promise<Buffer[]> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const take = (chunk: Buffer): void => {
      try {
        size += chunk.length;
        if (size > MAX_BODY_BYTES) throw tooLarge();
        reservation.add(chunk.length);
        chunks.push(chunk);
      } catch (refusal) {
        // The rest of the body is read and dropped. If the connection were closed, the sender would see a network error
        // and retry.
        request.off("data", take);
        chunks.length = 0;
        reject(refusal);
      }
    };
    request.on("data", take);
    request.on("end", () => resolve(chunks));
    request.on("error", () => reject(new Refusal("undecodable", "the body was cut short")));
  });
}

const scratch = Buffer.allocUnsafeSlow(1024 * 1024);

/**
 * Joins the chunks and empties the array. The result is valid only until the next call, because one buffer is reused. A
 * new buffer for each body would survive into the old heap.
 */
function joinChunks(chunks: Buffer[]): Buffer {
  const size = sum(chunks.map(({ length }) => length));
  if (size > scratch.length) return Buffer.concat(chunks.splice(0));
  chunks.splice(0).reduce((at, chunk) => at + chunk.copy(scratch, at), 0);
  return scratch.subarray(0, size);
}

/** Browsers may send spans only from origins that the configuration lists. */
function checkOrigin(
  { headers }: IncomingMessage,
  response: ServerResponse,
  config: Config,
  { required }: Security,
): void {
  const refused = !required && findHostRefusal(headers, config.allowedHosts);
  if (refused) throw new Refusal("forbidden", refused);
  if (headers.origin === undefined) return;
  if (!config.otlp.allowedOrigins.includes(headers.origin)) {
    throw new Refusal(
      "forbidden",
      "this Origin may not send spans: list it under otlp.allowedOrigins in the configuration",
    );
  }
  response.setHeader("access-control-allow-origin", headers.origin).setHeader("vary", "origin");
  response
    .setHeader("access-control-allow-credentials", "true")
    .setHeader("access-control-expose-headers", "retry-after");
}

async function handleExport(
  request: IncomingMessage,
  response: ServerResponse,
  receiver: Receiver,
  reservation: MemoryReservation,
): Promise<void> {
  const { method, headers } = request;
  const signal = readSignal(request);
  if (!signal) throw new Refusal("notFound", "this is Goodput's OTLP/HTTP port: send traces to /v1/traces");
  if (method === "OPTIONS" && headers.origin) {
    const allowed = headers["access-control-request-headers"] ?? "content-type";
    response
      .writeHead(204, {
        "access-control-allow-methods": "POST",
        "access-control-allow-headers": allowed,
        "access-control-max-age": "600",
      })
      .end();
    return;
  }
  if (method !== "POST") {
    response.setHeader("allow", "POST");
    throw new Refusal("wrongMethod", "send OTLP with POST");
  }
  const encoding = readEncoding(request);
  if (!encoding) throw new Refusal("wrongType", "set Content-Type to application/x-protobuf or application/json");
  const zipkin = request.url?.startsWith(ZIPKIN_PATH);
  if (zipkin && encoding !== "json") throw new Refusal("wrongType", "send Zipkin spans as application/json");
  const coding = headers["content-encoding"]?.trim().toLowerCase() || "identity";
  const decompress = coding === "identity" ? undefined : await loadDecompressor(coding);
  if (Number(headers["content-length"]) > MAX_BODY_BYTES) throw tooLarge();
  if (signal === "traces") await receiver.admit();

  const sent = joinChunks(await readBody(request, reservation));
  const body = decompress?.(sent) ?? sent;
  if (decompress) reservation.add(body.length);
  if (zipkin) {
    const leftOut = await receiver.zipkin(body);
    return void response.writeHead(202, { "content-type": "text/plain; charset=utf-8" }).end(leftOut);
  }
  const receipt = await receiver.export(signal, body, encoding);
  response.setHeader("content-type", CONTENT_TYPES[encoding]).end(encodeSuccess(receipt, signal, encoding));
}

export function createOtlpHttpServer(
  receiver: Receiver,
  config: Config,
  security: Security,
  checkSender: CheckSender,
): Server {
  // Keep idle connections open for longer than senders do, so that a connection is never closed just as a batch is
  // written to it.
  const server = createServerWithTls(
    security,
    { requestTimeout: 60_000, keepAliveTimeout: 120_000 },
    async (request, response) => {
      if (request.url === ALIVE) return void response.end("alive\n");
      const reservation = receiver.reserveMemory();
      try {
        checkOrigin(request, response, config, security);
        if (request.method !== "OPTIONS") await checkSender((name) => request.headers[name]?.toString());
        await handleExport(request, response, receiver, reservation);
      } catch (error) {
        const refusal = receiver.refuse(readSignal(request), error);
        request.on("data", ({ length }) => noteDiscardedBytes(length));
        const encoding = readEncoding(request) ?? "json";
        if (refusal.retryAfterSeconds) response.setHeader("retry-after", refusal.retryAfterSeconds);
        if (refusal.http === 401) response.setHeader("www-authenticate", "Bearer");
        response.statusCode = refusal.http;
        response.setHeader("content-type", CONTENT_TYPES[encoding]).end(encodeRefusal(refusal, encoding));
      } finally {
        reservation.release();
      }
    },
  );
  server.maxConnections = 10_000;
  return server;
}
