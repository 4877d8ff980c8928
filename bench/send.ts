import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { setTimeout } from "node:timers/promises";
import { Client, credentials, status } from "@grpc/grpc-js";

const CONNECTIONS = 4;
const AFTER_REFUSAL_MS = 100;
const EXPORT_METHOD = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";

export interface Transport {
  /** Returns false if the receiver refuses the request for now, and asks for a retry. */
  send(body: Buffer): Promise<boolean>;
  close(): void;
}

export function overHttp(url: string, headers: Record<string, string> = {}): Transport {
  const agent = new Agent({ keepAlive: true });
  return {
    async send(body) {
      const sent = request(url, {
        method: "POST",
        agent,
        headers: { "content-type": "application/x-protobuf", ...headers },
      }).end(body);
      const [response] = (await once(sent, "response")) as [IncomingMessage];
      await once(response.resume(), "end");
      if (![200, 429, 503].includes(response.statusCode as number))
        throw new Error(`${url} answered ${response.statusCode}`);
      return response.statusCode === 200;
    },
    close: () => agent.destroy(),
  };
}

export function overGrpc(url: string): Transport {
  const client = new Client(new URL(url).host, credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });
  const asIs = (bytes: Buffer): Buffer => bytes;
  return {
    send: (body) =>
      new Promise((resolve, reject) =>
        client.makeUnaryRequest(EXPORT_METHOD, asIs, asIs, body, (error) =>
          error && error.code !== status.UNAVAILABLE ? reject(error) : resolve(!error),
        ),
      ),
    close: () => client.close(),
  };
}

/** Sends every request, retrying each until it is acknowledged, and then closes the transport. */
export async function sendAll(transport: Transport, requests: Iterable<Buffer>): Promise<void> {
  const queue = requests[Symbol.iterator]();
  const sendQueued = async (): Promise<void> => {
    for (let next = queue.next(); !next.done; next = queue.next())
      while (!(await transport.send(next.value))) await setTimeout(AFTER_REFUSAL_MS);
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, sendQueued)).finally(transport.close);
}
