import { readFileSync } from "node:fs";
import { ROOT_CONTEXT } from "@opentelemetry/api";
import { SamplingDecision, TraceIdRatioBasedSampler } from "@opentelemetry/sdk-trace-node";
import { expect, test } from "vitest";
import { configSchema } from "../../lib/config/schema";
import { queryCoverage } from "../../lib/queries/coverage/coverage";
import { Random } from "../support/random";
import { handled, trace } from "../support/spans";
import { QUICK, TestLedger } from "../support/test-ledger";

const random = new Random(1);
const makeIds = (count) => Array.from({ length: count }, () => random.bytes(16).toString("hex"));
const readIds = (name) => readFileSync(`test/fixtures/sampled-ids/${name}.txt`, "utf8").trim().split("\n");

function sampleInNode(rate, count) {
  const sampler = new TraceIdRatioBasedSampler(rate);
  return makeIds(count).filter((id) => sampler.shouldSample(ROOT_CONTEXT, id).decision !== SamplingDecision.NOT_RECORD);
}

/** A span's id comes from the same generator as its trace's id. */
async function readCoverage(idsByService, sources, spanId = () => random.bytes(8).toString("hex")) {
  const spans = Object.entries(idsByService).flatMap(([$service, ids]) =>
    ids.flatMap(($trace, at) => trace(handled([at, at + 1], 200, { $service, $trace, $id: spanId() }))),
  );
  const ledger = await (await TestLedger.open({ tuning: QUICK })).take(spans);
  return queryCoverage(ledger.store, configSchema.parse({ sources }), {});
}

test.each(["go", "java", "python"])("the ratio sampler of %s is recognised, with its rate", async (language) => {
  expect(await readCoverage({ shop: readIds(language) })).toMatchObject({
    advice: "declareRate",
    samplers: [{ service: "shop", by: "head", keptShare: 0.1, traces: 60 }],
    commonShare: 0.1,
  });
});

test.each([0.05, 0.25, 0.5])(
  "Node's ratio sampler is recognised at %f, apart from a complete service",
  async (rate) => {
    expect(await readCoverage({ shop: sampleInNode(rate, 200 / rate), batch: makeIds(200) })).toMatchObject({
      samplers: [{ service: "shop", by: "head", keptShare: rate }],
      commonShare: null,
    });
  },
);

test("the Collector's tail sampler is recognised, and is given no rate", async () => {
  expect(await readCoverage({ shop: readIds("collector-tail") })).toMatchObject({
    advice: "stopTailSampling",
    samplers: [{ by: "tail", keptShare: null }],
  });
});

test.each([
  ["10%", 0],
  ["50%", 1],
  ["complete", 1],
])("when 10%% is kept and %s is declared, Coverage reports %i samplers", async (declared, count) => {
  expect((await readCoverage({ shop: readIds("go") }, { default: declared })).samplers).toHaveLength(count);
});

test("random ids, counted ids and ids of 63 bits do not look sampled", async () => {
  const services = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`random-${n}`, makeIds(20 + n)]));
  const counted = Array.from({ length: 200 }, (_, n) => (n + 1).toString(16).padStart(32, "0"));
  expect((await readCoverage({ ...services, counted })).samplers).toEqual([]);
  const shortId = () => (random.bytes(8).readBigUInt64BE() >> 1n).toString(16).padStart(16, "0");
  const short = Array.from({ length: 200 }, () => shortId().padStart(32, "0"));
  expect((await readCoverage({ short }, undefined, shortId)).samplers).toEqual([]);
});
