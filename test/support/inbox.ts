import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A loopback server that keeps what is posted to it. `answer` gives a status, and may give headers and a body. */
export async function startInbox(answer = () => [200]) {
  const received = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    received.push({ url, headers, body: await json(request) });
    const [status, own, body = '{"errcode":0}'] = answer(received.length);
    response.writeHead(status, own).end(body);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, received };
}
