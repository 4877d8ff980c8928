import { expect, onTestFinished, test } from "vitest";
import { deliverDueEntries, queueNotifications, resendFiringIncidents } from "../../lib/alerts/outbox";
import { ALERT_STATE, NO_ALERTS } from "../../lib/alerts/state";
import { envelope } from "../support/envelope";
import { startInbox } from "../support/inbox";
import { Product } from "../support/product";
import { lacksProgram, startAlertmanager } from "../support/servers";
import { TestApp } from "../support/test-app";

const BASE = "https://goodput.example.com";
const AT = Date.now();
const TITLE = `<!channel> <@all> & ${"é".repeat(2000)}`;
const incident = {
  id: "i-1",
  startedAt: AT,
  endedAt: null,
  title: TITLE,
  action: "Stop retrying.",
  path: "/?from=1&to=2",
  rule: "retry-rate",
  severity: "warning",
  announced: ["warning"],
};
const FIRING = {
  event: "firing",
  at: AT,
  incident,
  alerts: [{ rule: "retry-rate", severity: "warning", sentence: "The retry rate is 60%." }],
};
const RESOLVED = { event: "resolved", at: AT + 1, incident: { ...incident, endedAt: AT + 1 }, alerts: [] };

async function queueFor(channel, notifications = [FIRING, RESOLVED]) {
  const app = await TestApp.open({ alerts: { channels: [channel] } });
  const [own] = app.config.alerts.channels;
  await app.store.records.commit(queueNotifications(notifications, [own]));
  return {
    app,
    own,
    send: (now = AT + 1) => deliverDueEntries(app, own, BASE, now),
    state: async () => (await app.ask("alerts")).channels[0],
  };
}

async function bodiesAt(channel) {
  const { url, received } = await startInbox();
  await (await queueFor({ url, ...channel })).send();
  return received.map(({ body }) => body);
}

test("a webhook is sent the incident, with its link", async () => {
  expect(await bodiesAt({ type: "webhook" })).toMatchObject([
    {
      event: "firing",
      incident: "i-1",
      severity: "warning",
      title: TITLE,
      link: `${BASE}/?from=1&to=2`,
      alerts: FIRING.alerts,
    },
    { event: "resolved", incident: "i-1", endedAt: AT + 1 },
  ]);
});

test("Slack is sent plain text within its limit, that mentions nobody", async () => {
  const [{ text, blocks }] = await bodiesAt({ type: "slack" });
  expect(text).toMatch(/^\[WARNING\] &lt;!channel&gt; &lt;@all&gt; &amp; é/);
  expect(blocks.map((block) => [block.text.type, block.text.text.length <= 3000])).toEqual([
    ["plain_text", true],
    ["plain_text", true],
    ["mrkdwn", true],
  ]);
  expect(blocks[2].text.text).toBe(`<${BASE}/?from=1&amp;to=2|Open in Goodput>`);
});

test("PagerDuty is sent a trigger and a resolve under one key", async () => {
  const [trigger, resolve] = await bodiesAt({ type: "pagerduty", routingKey: "R0" });
  expect(trigger).toMatchObject({
    routing_key: "R0",
    dedup_key: "i-1",
    event_action: "trigger",
    payload: { severity: "warning", source: "goodput" },
    links: [{ href: `${BASE}/?from=1&to=2` }],
  });
  expect(trigger.payload.summary.length).toBeLessThanOrEqual(1024);
  expect(resolve).toEqual({ routing_key: "R0", dedup_key: "i-1", event_action: "resolve" });
});

test("WeCom is sent at most 2,048 bytes, ending with the link, and a refusal in a 200 response is noticed", async () => {
  const { url, received } = await startInbox((count) => [200, {}, `{"errcode":${count === 1 ? 45009 : 93000}}`]);
  const { send, state } = await queueFor({ type: "wecom", url }, [FIRING]);
  await send();
  const { content } = received[0].body.text;
  expect([Buffer.byteLength(content) <= 2048, content.includes("<@"), content.split("\n").at(-1)]).toEqual([
    true,
    false,
    `${BASE}/?from=1&to=2`,
  ]);
  expect(await state()).toMatchObject({ waiting: 1 });
  await send(AT + 60_000);
  expect(await state()).toMatchObject({ waiting: 0, last: { failure: "it answered with error code 93000" } });
});

test.skipIf(lacksProgram("prometheus-alertmanager"))(
  "a real Alertmanager holds the alert until it is resolved",
  async () => {
    const { url, stop } = await startAlertmanager();
    onTestFinished(stop);
    const held = async () => (await fetch(`${url}/api/v2/alerts`)).json();
    const { app, own } = await queueFor({ type: "alertmanager", url }, []);
    await app.store.records.commit([ALERT_STATE.put({ ...NO_ALERTS, open: [{ ...incident, log: [] }] })]);
    await resendFiringIncidents(app, own, BASE, AT);
    expect(await held()).toMatchObject([
      { labels: { alertname: "retry-rate", severity: "warning" }, generatorURL: `${BASE}/?from=1&to=2` },
    ]);
    await (await queueFor({ type: "alertmanager", url: `${url}/api/v2/alerts` })).send();
    expect(await held()).toEqual([]);
  },
);

test("a delivery waits longer each time, keeps its id and its place, survives a restart, and is given up on in the end", async () => {
  const { url, received } = await startInbox((count) =>
    count <= 50 ? [503, count === 2 ? { "retry-after": "120" } : {}] : [200],
  );
  const { app, send, state } = await queueFor({ type: "webhook", url: url.replace("//", "//ops:s3cret@") });
  for (const [seconds, tries] of [
    [0, 1],
    [0.9, 1],
    [2.1, 2],
    [100, 2],
    [123, 3],
  ]) {
    await send(AT + 1000 * seconds);
    expect(received.length).toBe(tries);
  }
  await app.restart();
  expect(await state()).toMatchObject({ waiting: 2, last: { failure: "it answered 503" } });
  for (let hour = 1; hour < 60; hour++) await send(AT + hour * 3_600_000);
  expect(received.map(({ body }) => body.event)).toEqual([...Array(50).fill("firing"), "resolved"]);
  expect(new Set(received.map(({ headers }) => headers["idempotency-key"])).size).toBe(2);
  expect(received[0].headers.authorization).toBe(`Basic ${btoa("ops:s3cret")}`);
  expect(JSON.stringify(await app.ask("alerts"))).not.toContain("s3cret");
});

test("a channel is sent nothing milder than its severity", async () => {
  expect(await bodiesAt({ type: "webhook", severity: "critical" })).toEqual([]);
});

test("the server sends an alert once, though it is killed and started again", async () => {
  const { url, received } = await startInbox();
  const config = { alerts: { every: "50ms", digest: false, channels: [{ type: "webhook", url }] } };
  const product = await new Product().start(config);
  onTestFinished(() => product.stop());
  const post = (path, body) => fetch(product.dashboard + path, { method: "POST", body: JSON.stringify(body) });
  await post("/api/dead-letters?queue=emails.dlq", envelope("boom"));
  await expect
    .poll(async () => (await product.get("/api/alerts")).channels[0].last, { timeout: 20_000 })
    .toMatchObject({ failure: null });
  expect(received[0].body).toMatchObject({
    severity: "critical",
    link: `${product.dashboard}/dead-letters?queue=emails.dlq`,
  });
  await product.kill("SIGKILL");
  await product.start(config);
  await post("/api/alerts/test", { channel: "webhook", actor: "on call" });
  await expect.poll(() => received.map(({ body }) => body.event), { timeout: 20_000 }).toEqual(["firing", "test"]);
});
