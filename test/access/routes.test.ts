import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { get } from "node:https";
import { join } from "node:path";
import { credentials, Metadata } from "@grpc/grpc-js";
import { OTLPTraceExporter as GrpcExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { expect, onTestFinished, test } from "vitest";
import { envelope } from "../support/envelope";
import { toProtobuf } from "../support/ledger";
import { eventually } from "../support/operator";
import { Product, scratchDirectory } from "../support/product";
import { ROUTES } from "../support/routes";
import { bearer, startSecured } from "../support/signed";
import { charge, checkout, trace } from "../support/spans";

const LOST = toProtobuf(trace(checkout([0, 9], { $error: true }, [charge([1, 8], "TimeoutError")])));

/** The path is sent exactly as it is written, without normalising. */
async function fetchStatus({ dashboard }, method, path, headers = {}) {
  const [response] = await once(
    request(dashboard, { method, path, headers }).end(method === "POST" ? "{}" : undefined),
    "response",
  );
  response.destroy();
  return response.statusCode;
}

test("every route refuses a request without credentials, and every route that changes data refuses a viewer", async () => {
  const { product, command, openSession, ingest } = await startSecured();
  const viewers = [
    await openSession("vi", await command("user", "add", "vi")),
    bearer(await command("token", "add", "grafana", "--role", "viewer")),
  ];
  const forged = {
    "x-goodput-person": encodeURIComponent('{"name":"x","role":"owner"}'),
    cookie: "goodput_session=guess",
    ...bearer("guess"),
  };
  const routes = ROUTES.map(([method, path]) => [method, `${path.replace(/\[.*?\]/g, "1")}?view=overview`]);
  expect(routes).toEqual(
    expect.arrayContaining([
      ["GET", "/api/live?view=overview"],
      ["GET", "/metrics?view=overview"],
      ["POST", "/api/replays/1?view=overview"],
    ]),
  );
  for (const [method, path] of routes) {
    const asked = [method, path];
    for (const nobody of [{}, forged, { accept: "text/html", rsc: "1" }])
      expect([...asked, await fetchStatus(product, ...asked, nobody)]).toEqual([...asked, 401]);
    const closed = path.startsWith("/api/access") || (method === "POST" && !/^\/api\/(?:what-if|check)\?/.test(path));
    for (const viewer of viewers)
      expect([...asked, await fetchStatus(product, ...asked, viewer)]).toEqual([
        ...asked,
        closed ? 403 : expect.toBeOneOf([200, 307, 400, 404]),
      ]);
    expect([...asked, await fetchStatus(product, ...asked, bearer(ingest))]).toEqual([
      ...asked,
      String(asked).startsWith("POST,/api/dead-letters?") ? 400 : 403,
    ]);
  }
  for (const path of ["/alive/../api/summary", "/_next/static/../../api/summary", "/auth/oidc/../../metrics"])
    expect(await fetchStatus(product, "GET", path)).toBe(401);
  for (const path of ["/api/check/../rebuild", "/api/%61ccess/tokens"])
    expect(await fetchStatus(product, "POST", path, viewers[0])).toBe(403);
  expect(await fetchStatus(product, "GET", "/alive")).toBe(200);
}, 120_000);

test("credentials are shown once and never stored, and the audit names whoever signed in", async () => {
  const { product, start, command, signIn, openSession, password, ingest } = await startSecured();
  const viewer = await command("token", "add", "grafana", "--role", "viewer");
  const sent = await Promise.all(
    [{}, bearer("guess"), bearer(viewer), bearer(ingest)].map((headers) => product.send(LOST, headers)),
  );
  expect(sent.map(({ status }) => status)).toEqual([401, 401, 403, 200]);
  await start();
  expect(product.log).not.toMatch(/Password|Ingest token/);
  expect((await signIn("admin", "wrong")).status).toBe(401);
  const signedIn = await signIn("Admin", password, "//other.example/x");
  expect([signedIn.headers.get("location"), signedIn.headers.get("set-cookie")]).toEqual([
    "/x",
    expect.stringContaining("HttpOnly; SameSite=Lax"),
  ]);
  const headers = await openSession("admin", password);
  for (const name of readdirSync(product.data))
    for (const secret of [password, ingest, headers.cookie.split("=")[1]])
      expect(readFileSync(join(product.data, name)).includes(secret)).toBe(false);

  const post = (path, body, own = headers) =>
    fetch(product.dashboard + path, { method: "POST", headers: own, body: JSON.stringify(body) });
  await fetch(`${product.dashboard}/api/health?wait=1`, { headers });
  expect(
    (await (await post("/api/operations/order-1/resolution", { tookEffect: true, actor: "someone else" })).json())
      .resolutions,
  ).toMatchObject([{ actor: "admin" }]);
  expect((await post("/api/dead-letters", envelope("boom"), bearer(ingest))).status).toBe(200);
  await post("/api/dead-letters/actions", { action: "claim", ids: [1] });
  expect(JSON.parse(await command("dlq", "trail", "--json")).trail).toMatchObject([
    { actor: "admin", action: "claim" },
  ]);
  expect([
    (await post("/api/rebuild", {})).status,
    (await post("/api/access/tokens", { name: "mine" })).status,
  ]).toEqual([403, 403]);
});

test("signing out, a new password and a removal each end access, a stream's too; and guessing is slowed", async () => {
  const { product, command, signIn, openSession, password, ingest } = await startSecured();
  const [leaving, staying] = [await openSession("admin", password), await openSession("admin", password)];
  const stream = await fetch(`${product.dashboard}/api/live?view=overview`, { headers: staying });
  await fetchStatus(product, "POST", "/auth/sign-out", leaving);
  expect([
    await fetchStatus(product, "GET", "/api/summary", leaving),
    await fetchStatus(product, "GET", "/api/summary", staying),
  ]).toEqual([401, 200]);
  await command("user", "add", "admin");
  await command("token", "remove", "ingest");
  await expect(stream.text()).rejects.toThrow("terminated");
  expect([
    await fetchStatus(product, "GET", "/api/summary", staying),
    (await product.send(LOST, bearer(ingest))).status,
  ]).toEqual([401, 401]);
  expect(await command("user")).toMatch(/admin +operator/);
  expect(
    (await Promise.all(Array.from({ length: 22 }, () => signIn("admin", "guess")))).map(({ status }) => status),
  ).toContain(429);
});

test("the very next request after a removal or a demotion is refused, and a name that is added again starts afresh", async () => {
  const { product, command, openSession } = await startSecured();
  const ana = await openSession("ana", await command("user", "add", "ana", "--role", "operator"));
  const robot = bearer(await command("token", "add", "robot", "--role", "operator"));
  const discard = (headers) => fetchStatus(product, "POST", "/api/dead-letters/actions", headers);
  // Each credential is used throughout the change, so that a cached answer would still be fresh.
  const after = async (headers, ...change) => {
    let changed = false;
    const changing = command(...change).then(() => {
      changed = true;
    });
    while (!changed) await discard(headers);
    await changing;
    return discard(headers);
  };
  expect([await discard(ana), await discard(robot)]).toEqual([400, 400]);
  expect(await after(ana, "user", "add", "ana", "--role", "viewer")).toBe(401);
  expect(await after(robot, "token", "remove", "robot")).toBe(401);
  await command("user", "remove", "ana");
  await command("user", "add", "ana", "--role", "operator");
  await command("token", "add", "robot", "--role", "operator");
  expect([await discard(ana), await discard(robot)]).toEqual([401, 401]);
});

test("a proxy cannot open to everyone a server that has no sign-in", async () => {
  const product = await new Product().start({ allowedHosts: ["goodput.test"] });
  onTestFinished(() => product.stop());
  for (const [headers, status] of [
    [{ "x-forwarded-for": "192.0.2.7, 127.0.0.1" }, 403],
    [{ "x-real-ip": "2001:db8::7" }, 403],
    [{ "x-forwarded-host": "goodput.example.com" }, 403],
    [{ forwarded: 'for="[2001:db8::7]:4711";proto=https' }, 403],
    [{ "x-forwarded-for": "::ffff:127.0.0.1, ::1", "x-forwarded-host": "goodput.localhost:8080" }, 200],
    [{ "x-forwarded-for": "192.0.2.7", "x-forwarded-host": "goodput.test" }, 200],
  ]) {
    const statuses = [
      await fetchStatus(product, "GET", "/api/summary", headers),
      (await product.send(LOST, headers)).status,
    ];
    expect([headers, statuses]).toEqual([headers, [status, status]]);
  }
});

test("a public address needs a sign-in even on loopback, and works through a proxy that changes the Host", async () => {
  const product = await new Product().start({ publicUrl: "https://goodput.example.com" });
  onTestFinished(() => product.stop());
  const body = new URLSearchParams({ name: "admin", password: /Password +(\S+)/.exec(product.log)[1] });
  const from = (origin) =>
    fetch(`${product.dashboard}/auth/sign-in`, { method: "POST", body, headers: { origin }, redirect: "manual" });
  expect([await fetchStatus(product, "GET", "/api/summary"), (await from("https://other.example")).status]).toEqual([
    401, 403,
  ]);
  expect((await from("https://goodput.example.com")).headers.get("set-cookie")).toMatch(/; Secure$/);
});

test("real exporters send over TLS with a token, and commands still reach the server", async () => {
  const scratch = scratchDirectory();
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const [cert, key] = [join(scratch, "cert.pem"), join(scratch, "key.pem")];
  const made =
    "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1,DNS:localhost";
  execFileSync("openssl", [...made.split(" "), "-out", cert, "-keyout", key], { stdio: "ignore" });
  const { product, command, ingest } = await startSecured(undefined, "--tls-cert", cert, "--tls-key", key);
  const ca = readFileSync(cert);
  const overGrpc = (token) =>
    new GrpcExporter({
      url: product.otlpGrpc.replace("127.0.0.1", "localhost"),
      credentials: credentials.createSsl(ca),
      metadata: Metadata.fromHttp2Headers(bearer(token)),
    });
  const exporters = [
    new OTLPTraceExporter({ url: `${product.otlpHttp}/v1/traces`, headers: bearer(ingest), httpAgentOptions: { ca } }),
    overGrpc(ingest),
    overGrpc("guess"),
  ];
  const results = await Promise.all(
    exporters.map(async (exporter) => {
      const span = new NodeTracerProvider().getTracer("test").startSpan("POST", { kind: 1 });
      span.end();
      const { error } = await new Promise((done) => exporter.export([span], done));
      await exporter.shutdown();
      return error?.code;
    }),
  );
  expect(results).toEqual([undefined, undefined, 16]);
  const [page] = await once(get(product.dashboard, { ca, headers: { accept: "text/html" } }), "response");
  expect([page.resume().statusCode, page.headers["content-security-policy"]]).toEqual([
    401,
    expect.stringMatching(/^default-src 'none'; script-src 'nonce-/),
  ]);
  await eventually(async () => expect(JSON.parse(await command("report", "--json")).summary.demand).toBe(2));
});
