// A trace store for tests and for the lab: an OTLP/HTTP server on loopback that keeps what it accepts.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type OutgoingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { messages } from "../../lib/spans/protobuf";
import { type Span, toSpan } from "../../lib/spans/span";

export const decodeSpans = (body: Buffer): Span[] =>
  messages.request
    .decode(body)
    .resourceSpans.flatMap(({ resource, scopeSpans }) =>
      scopeSpans.flatMap(({ scope, spans }) => spans.map((span) => toSpan(span, resource, scope))),
    );

type Answer = [status: number, headers?: OutgoingHttpHeaders, body?: string | Buffer];

export class Backend {
  url = "";
  readonly requests: { url: string; headers: IncomingHttpHeaders; body: Buffer; at: number }[] = [];
  readonly spans: Span[] = [];
  answer = (_body: Buffer): Answer => [200];
  /** Is given the body of each request for traces that was accepted. */
  take = (body: Buffer): unknown => this.spans.push(...decodeSpans(body));
  keepsRequests = true;

  readonly #server = createServer(async (request, response) => {
    const { url = "", headers } = request;
    const sent = await buffer(request).catch(() => undefined);
    if (!sent) return;
    const body = headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    if (this.keepsRequests) this.requests.push({ url, headers, body, at: performance.now() });
    const [status, answerHeaders, answerBody] = this.answer(body);
    if (status === 200 && url.includes("/v1/traces")) this.take(body);
    response.writeHead(status, { "content-type": "application/x-protobuf", ...answerHeaders }).end(answerBody);
  });

  async start(port = 0): Promise<this> {
    await once(this.#server.listen(port, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
    return this;
  }

  stop(): void {
    this.#server.close().closeAllConnections();
  }
}
