import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { envelope } from "../support/envelope";
import { Product } from "../support/product";
import { createProvider } from "../support/provider";

/** Follows the redirects to the provider and back, as a browser would, and returns Goodput's cookie. */
async function signIn(dashboard) {
  const cookies = new Map();
  for (let url = new URL("/auth/oidc", dashboard); !cookies.has("goodput_session"); ) {
    const cookie = [...cookies.values()].join("; ");
    const response = await fetch(url, { headers: { cookie }, redirect: "manual" });
    expect(response.status).toBe(303);
    for (const set of response.headers.getSetCookie()) cookies.set(set.split("=")[0], set.split(";")[0]);
    url = new URL(response.headers.get("location"), url);
  }
  return { cookie: cookies.get("goodput_session") };
}

test("a session has the role that the configuration gives now, and not the one that it began with", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const configWith = (lists) => ({
    access: { oidc: { issuer, clientId: "goodput", clientSecret: "a secret", ...lists } },
  });
  const product = await new Product().start(configWith({ operators: "ana@example.com" }));
  onTestFinished(async () => {
    await product.stop();
    server.close().closeAllConnections();
  });
  server.on(
    "request",
    createProvider(issuer, product.dashboard, () => "ana"),
  );
  const headers = await signIn(product.dashboard);
  const post = (path, body) => fetch(product.dashboard + path, { method: "POST", headers, body: JSON.stringify(body) });
  const discard = () => post("/api/dead-letters/actions", { action: "discard", ids: [1], note: "a test order" });
  expect((await post("/api/dead-letters", envelope("boom"))).status).toBe(200);

  for (const [config, statuses] of [
    [configWith({ operators: "bo@example.com" }), [401, 401]],
    [configWith({ operators: "group:admins", viewers: "group:on-call" }), [200, 403]],
    [configWith({ operators: "sub:bo", viewers: "*@example.com" }), [200, 403]],
    [configWith({ operators: "group:on-call", groupsClaim: "roles" }), [401, 401]],
    [configWith({ operators: "sub:ana", issuer: `${issuer}/another` }), [401, 401]],
    [{ access: { required: true } }, [401, 401]],
    [configWith({ operators: "sub:ana" }), [200, 200]],
  ]) {
    await product.start(config);
    const read = await fetch(`${product.dashboard}/api/summary`, { headers });
    expect([config, read.status, (await discard()).status]).toEqual([config, ...statuses]);
  }
}, 180_000);
