import { Agent, type IncomingMessage, type ServerResponse, request as send } from "node:http";
import { pipeline } from "node:stream";
import { SECRET_HEADER } from "./messages";

export interface Upstream {
  port: number;
  secret: string;
}

const agent = new Agent({ keepAlive: true, maxFreeSockets: 8 });

/** These headers describe one connection and not the message, so a proxy must not forward them. */
const HOP_BY_HOP = ["connection", "keep-alive", "upgrade", "expect"];

const endToEndHeaders = ({ headers }: IncomingMessage, ...more: string[]): IncomingMessage["headers"] =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name) && !more.includes(name)));

/**
 * Streams a request to the query process, and streams the response back. Resolves with false if the process gave no
 * response.
 */
export function forward(
  request: IncomingMessage,
  response: ServerResponse,
  { port, secret }: Upstream,
): Promise<boolean> {
  return new Promise((resolve) => {
    const { method, url: path } = request;
    const headers = { ...endToEndHeaders(request), [SECRET_HEADER]: secret };
    const upstreamRequest = send({ host: "127.0.0.1", port, agent, method, path, headers }, (upstreamResponse) => {
      response.writeHead(upstreamResponse.statusCode as number, endToEndHeaders(upstreamResponse, "transfer-encoding"));
      // Send the headers at once, because a stream of events may send no data for a while.
      if (!upstreamResponse.headers["content-length"]) response.flushHeaders();
      pipeline(upstreamResponse, response, () => {});
      resolve(true);
    });
    upstreamRequest.on("error", () => resolve(response.destroyed));
    response.once("close", () => {
      // A scan or a live view stops when its client disconnects. The rest of a refused upload is read and dropped.
      if (!response.writableFinished || !request.readableEnded) upstreamRequest.destroy();
      request.unpipe(upstreamRequest).resume();
    });
    request.pipe(upstreamRequest);
  });
}
