import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { toProtobuf } from "../support/ledger";
import { Product, run, scratchDirectory } from "../support/product";
import { charge, T0, trace } from "../support/spans";
import { ONSET, planted } from "../support/traffic";

const HOSTILE = "<img src=x> | [pay](http://evil.example)";
const scratch = scratchDirectory();
const file = join(scratch, "storm.pb");
const spans = planted(() => [500, 500, 200].map((how) => ({ how, call: { "peer.service": HOSTILE } })));
writeFileSync(file, toProtobuf(spans));
afterAll(() => rmSync(scratch, { recursive: true }));

test("a report names the finding, in words and in JSON", async () => {
  expect((await run(["report", file])).stdout).toMatch(
    /TIMELINE[\s\S]*FINDINGS\n\n\* payments is failing[\s\S]*What to change: The failures begin in payments[\s\S]*Symptom: Retry storm at shop/,
  );
  const report = JSON.parse((await run(["report", file, "--json"])).stdout);
  expect(Object.keys(report)).toEqual([
    "summary",
    "layers",
    "otherLayers",
    "incidents",
    "findings",
    "resubmits",
    "background",
    "suspects",
  ]);
  expect(report.findings).toMatchObject([
    { kind: "dependency_failing", to: HOSTILE },
    { kind: "retry_storm", to: HOSTILE },
  ]);
});

test("a JSON report adds up the layers that it does not list", async () => {
  const many = join(scratch, "many.pb");
  const calls = Array.from({ length: 1200 }, (_, at) =>
    trace(charge([at, at + 5], 200, { "peer.service": `host-${at}` })),
  );
  writeFileSync(many, toProtobuf(calls.flat()));
  const { layers, otherLayers } = JSON.parse((await run(["report", many, "--json"])).stdout);
  expect([layers.length, otherLayers]).toMatchObject([1000, { layers: 200, attempts: 200 }]);
});

test.each([
  ["md", "xychart-beta", "\\<img src=x\\> \\| \\[pay\\](http\\://evil.example)"],
  ["html", "<svg", "&#60;img src=x&#62; | [pay]"],
])("a postmortem as .%s has charts, and its names stay text", async (extension, chart, name) => {
  const out = join(scratch, `postmortem.${extension}`);
  expect((await run(["report", file, "--out", out])).status).toBe(0);
  const written = readFileSync(out, "utf8");
  expect([chart, name, "Timeline", HOSTILE].map((part) => written.includes(part))).toEqual([true, true, true, false]);
});

test.each([
  [
    "--max-amplification 2.1 --min-useful-share 99% --max-duplicate-effects 0",
    0,
    /^ok .*Amplification is 1\.99×, and must be at most 2\.10×/m,
  ],
  ["--max-amplification 1.2", 1, /^FAILED {2}Amplification/],
  [`--max-amplification 1.2 --fail-on any --to ${T0 + ONSET - 20_000}`, 0, /There is no finding/],
  ["--fail-on metastable,retry_storm", 1, /^ok .*\nFAILED {2}Retry storm/],
  ["--max-amplification 9 --name nothing", 1, /There is no operation to check/],
  ["--max-cost-per-useful 9", 1, /is –, and must/],
  ["--fail-on storms", 2, /expected one of/],
  ["--max-amplification lots", 2, /A limit is a number/],
  ["--json", 2, /give a limit/],
])("check %s exits with %i", async (flags, status, said) => {
  const ran = await run(["check", file, ...flags.split(" ")]);
  expect([ran.status, ran.stdout + ran.stderr]).toEqual([status, expect.stringMatching(said)]);
});

test("with no file, report and check ask the running server, and wait until its spans are counted", async () => {
  const product = await new Product().start();
  onTestFinished(() => product.stop());
  await product.send(toProtobuf(spans));
  expect((await run(["check", "--data", product.data, "--min-demand", "1100"])).status).toBe(0);
  expect((await run(["report", "--data", product.data, "--format", "markdown"])).stdout).toMatch(
    /^# Goodput report[\s\S]*### payments is failing/,
  );
  const whatIf = async (window) => {
    const body = JSON.stringify({ ...window, changes: { shed: 1 } });
    return (await fetch(`${product.dashboard}/api/what-if`, { method: "POST", body })).json();
  };
  // Every order fails exactly twice in the storm, and the model's random errors cannot reproduce that.
  expect(await whatIf({ from: T0 + ONSET + 5000, to: T0 + 90_000 })).toMatchObject({ changed: null });
  const { asItWas, changed } = await whatIf({ to: T0 + ONSET });
  expect([asItWas.useful.some(Boolean), changed.useful.some(Boolean)]).toEqual([true, false]);
});
