import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { Metrics } from "../../lib/metrics/metrics";
import { envelope } from "../support/envelope";
import { toProtobuf } from "../support/ledger";
import { Product } from "../support/product";
import { lacksProgram, startPrometheus } from "../support/servers";
import { charge, checkout, T0, trace } from "../support/spans";
import { TestApp } from "../support/test-app";

const parseSamples = (text) =>
  Object.fromEntries([...text.matchAll(/^(goodput.*) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]));
const buildOrder = (id, how, values = {}, at = 0) =>
  trace(
    checkout([at, at + 20], { "operation.id": id, $error: how !== 200, ...values }, [
      charge([at + 1, at + 19], how, values),
    ]),
  );

test("a counter does not fall when a late span revises the past, and does not count twice", async () => {
  const app = await TestApp.open();
  const metrics = new Metrics(T0);
  const counts = async () => {
    const samples = parseSamples(await metrics.scrape(app, app.now));
    return ["failed", "useful"].map((outcome) => samples[`goodput_operations_total{outcome="${outcome}"}`]);
  };
  await app.take(buildOrder("a", 500), buildOrder("history", 500, {}, -5000));
  expect(await counts()).toEqual([1, 0]);
  await app.take(buildOrder("a", 200, {}, 100));
  expect(await counts()).toEqual([1, 1]);
  await app.take(buildOrder("b", 500));
  expect(await counts()).toEqual([1, 1]);
});

test("labels are bounded, and what is past the bound is still counted", async () => {
  const app = await TestApp.open();
  await app.take(
    ...Array.from({ length: 130 }, (_, n) =>
      buildOrder(`o${n}`, 200, { "operation.name": `name "${n}"\n`, "peer.service": `peer${n}` }),
    ),
  );
  const samples = parseSamples(await new Metrics(T0).scrape(app, app.now));
  expect(Object.keys(samples).filter((name) => name.startsWith("goodput_demand_total"))).toHaveLength(101);
  expect([
    samples['goodput_demand_total{name="(other)"}'],
    samples['goodput_steps_total{from="(other)",to="(other)"}'],
  ]).toEqual([30, 30]);
  const named = Object.keys(samples).filter((name) => name.startsWith("goodput_layer_info"));
  expect(named).toHaveLength(100);
  expect(named).toContain('goodput_layer_info{from="shop",to="peer0",callee="peer0"}');
});

test.skipIf(lacksProgram("prometheus"))(
  "promtool and a real Prometheus take the metrics, the rules and the dashboard's queries",
  async () => {
    const promtool = (args, input) => {
      const { status, stdout, stderr } = spawnSync("promtool", args, { input, encoding: "utf8" });
      expect(status, stdout + stderr).toBe(0);
    };
    const app = await TestApp.open({ alerts: { channels: [{ type: "webhook", url: "http://127.0.0.1:1" }] } });
    await app.take(buildOrder("a", 200, { "operation.name": 'say "hi"\\\n' }));
    await app.import(envelope("boom"));
    const full = await new Metrics(T0).scrape(app, app.now);
    promtool(["check", "metrics"], full);
    promtool(["test", "rules", "test/metrics/rules.test.yml"]);

    const product = await new Product().start();
    onTestFinished(() => product.stop());
    await product.send(toProtobuf(buildOrder("a", 200)));
    const { url, stop } = await startPrometheus(new URL(product.dashboard).host);
    onTestFinished(stop);
    const ask = (query) =>
      fetch(`${url}/api/v1/query?${new URLSearchParams({ query })}`)
        .then((response) => response.json())
        .catch(() => ({}));
    await expect
      .poll(async () => (await ask("goodput_spans_total")).data?.result[0]?.value[1], { timeout: 40_000 })
      .toBe("2");

    const { panels } = JSON.parse(readFileSync("monitoring/grafana-dashboard.json", "utf8"));
    const { groups } = parse(readFileSync("monitoring/prometheus-rules.yml", "utf8"));
    for (const { expr } of [...panels.flatMap(({ targets }) => targets), ...groups[0].rules]) {
      expect(await ask(expr.replaceAll("$__rate_interval", "1m")), expr).toMatchObject({ status: "success" });
      for (const name of expr.match(/goodput_\w+/g)) expect(full).toContain(`# TYPE ${name} `);
    }
  },
);
