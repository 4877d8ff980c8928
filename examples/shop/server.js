// A payments service that misbehaves in a known way for each order.
import http from "node:http";
import { provider } from "./telemetry.js";

/** The status of each try, by the last digit of the order's id. Null means that the server never answers. */
const ANSWERS = { 6: [503, 200], 7: [500, 503, 200], 8: [500, 500, 500], 9: [null, null, null] };
const tries = new Map();

const server = http.createServer(({ url }, response) => {
  const before = tries.get(url) ?? 0;
  tries.set(url, before + 1);
  const status = (ANSWERS[url.at(-1)] ?? [200])[before];
  if (status) response.writeHead(status).end();
});

server.listen(0, "127.0.0.1", () => process.send(server.address().port));
process.on("disconnect", () => server.close(() => provider.shutdown()));
