import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/**
 * Starts a loopback server that records what is posted to it. `answer` returns a status, and optionally headers and a
 * body.
 */
export async function startInbox(answer = () => [200]) {
  const received = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    received.push({ url, headers, body: await json(request) });
    const [status, responseHeaders, body = '{"errcode":0}'] = answer(received.length);
    response.writeHead(status, responseHeaders).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, received };
}
