import { Agent, type IncomingMessage, type ServerResponse, request as send } from "node:http";
import { pipeline } from "node:stream";
import { SECRET_HEADER } from "./messages";

export interface Upstream {
  port: number;
  secret: string;
}

const agent = new Agent({ keepAlive: true, maxFreeSockets: 8 });

/** These describe one connection, and not the message. */
const HOP_BY_HOP = ["connection", "keep-alive", "upgrade", "expect"];

const endToEnd = ({ headers }: IncomingMessage, ...more: string[]): IncomingMessage["headers"] =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name) && !more.includes(name)));

/** Streams a request to the query process, and its answer back. False if the process gave no answer. */
export function forward(
  request: IncomingMessage,
  response: ServerResponse,
  { port, secret }: Upstream,
): Promise<boolean> {
  return new Promise((resolve) => {
    const { method, url: path } = request;
    const headers = { ...endToEnd(request), [SECRET_HEADER]: secret };
    const sent = send({ host: "127.0.0.1", port, agent, method, path, headers }, (answer) => {
      response.writeHead(answer.statusCode as number, endToEnd(answer, "transfer-encoding"));
      // A stream of events may have nothing to say for a while.
      if (!answer.headers["content-length"]) response.flushHeaders();
      pipeline(answer, response, () => {});
      resolve(true);
    });
    sent.on("error", () => resolve(response.destroyed));
    response.once("close", () => {
      // A scan or a live view stops when its reader goes. What is left of a refused upload is read and dropped.
      if (!response.writableFinished || !request.readableEnded) sent.destroy();
      request.unpipe(sent).resume();
    });
    request.pipe(sent);
  });
}
