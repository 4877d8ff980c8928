import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { querySummary } from "../../lib/queries/core/summary";
import { toJaeger, toZipkin, withLengthPrefixes } from "../support/formats";
import { runIntake } from "../support/intake";
import { buildOperations, summariseOperations, toProtobuf } from "../support/ledger";
import { charge, checkout, handled, query, toRequest, trace } from "../support/spans";
import { toTempo } from "../support/tempo";
import { TestLedger } from "../support/test-ledger";
import { read } from "./read-in-chunks";

const spans = trace(
  checkout([0, 90], { note: 'é "}] \\' }, [
    charge([1, 9], 503, {}, [handled([2, 8], 503)]),
    charge([20, 40], 200, {}, [handled([21, 39], 200, {}, [query([22, 30])])]),
  ]),
);
const json = (value, indent) => JSON.stringify(value, null, indent);
const lines = spans.map((span) => json(toRequest([span])));
const reverseKeys = (value) =>
  JSON.parse(json(value), (_, each) =>
    each?.constructor === Object ? Object.fromEntries(Object.entries(each).reverse()) : each,
  );
/** Builds one zstd frame with one uncompressed block. */
const zstd = (bytes) =>
  Buffer.concat([
    Buffer.from("28b52ffd0058", "hex"),
    Buffer.from(Uint32Array.of((bytes.length << 3) | 1).buffer, 0, 3),
    bytes,
  ]);

const FILES = {
  "OTLP JSON": json(toRequest(spans), 2),
  "OTLP JSON with its resources last": json(reverseKeys(toRequest(spans))),
  "JSON lines, with a BOM, CRLF, blank lines and metrics": `\uFEFF${[...lines, '{"resourceMetrics":[]}'].join("\r\n\r\n")}`,
  "a list of requests": `\n[${lines}]`,
  "a bare protobuf request": toProtobuf(spans),
  "the Collector's protobuf": withLengthPrefixes(...spans.map((span) => toProtobuf([span]))),
  "the Collector's compressed records": withLengthPrefixes(
    zstd(toProtobuf(spans.slice(0, 2))),
    zstd(Buffer.from(json(toRequest(spans.slice(2))))),
  ),
  "a zstd file": zstd(Buffer.from(lines.join("\n"))),
  "Jaeger's download": json(toJaeger(spans), 1),
  "a bare Jaeger trace": json(toJaeger(spans).data[0]),
  "Jaeger's v3 API": json({ result: toRequest(spans) }),
  Zipkin: json(toZipkin(spans), 2),
  "Zipkin's search": json([toZipkin(spans)]),
  "a Zipkin span to a line": toZipkin(spans)
    .map((span) => json(span))
    .join("\n"),
  "Tempo v1": json(toTempo(spans)),
  "Tempo v2": json({ trace: { resourceSpans: toTempo(spans).batches }, metrics: {} }),
};

test.each(Object.keys(FILES))(
  "%s gives the same totals, gzipped or not, and the same spans in protobuf add nothing",
  async (format) => {
    const ledger = await TestLedger.open();
    for (const [seed, content] of [FILES[format], gzipSync(FILES[format]), toProtobuf(spans)].entries()) {
      const { request, problems } = await read(content, seed);
      await ledger.receiver.import(request);
      await ledger.settle();
      expect([problems, await querySummary(ledger.store, {})]).toEqual([
        [],
        summariseOperations(buildOperations(spans)),
      ]);
    }
  },
);

test("a line that is cut short anywhere is reported by number, and no other line is lost", async () => {
  for (let length = 1; length < lines[1].length; length += 7) {
    const { problems, count } = await read([lines[0], lines[1].slice(0, length), ...lines.slice(2)].join("\n"), length);
    expect([problems[0]?.slice(0, 17), count >= spans.length - 1]).toEqual(["2: not valid JSON", true]);
  }
});

test("JSON lines after a line of other text are read, and that line is reported", async () => {
  expect(await read(["Traces of Monday", ...lines].join("\n"))).toMatchObject({
    count: spans.length,
    problems: ["1: not valid JSON"],
  });
});

test("a bad span in a long document is named by its own line", async () => {
  const text = json(toZipkin(spans), 2).replace(`"id": "${spans[2].span.spanId}"`, '"id": "nope"');
  const line = text.slice(0, text.indexOf('"nope"')).split("\n").length - 2;
  expect(await read(text)).toMatchObject({
    count: spans.length - 1,
    problems: [`${line}: span "post": invalid span id: it must be up to 16 hex digits`],
  });
});

test("what comes before a file is cut off is kept", async () => {
  const stored = gzipSync(lines.join("\n"), { level: 0 });
  for (const whole of [FILES["OTLP JSON"], FILES["the Collector's protobuf"], stored]) {
    const { count, problems } = await read(Buffer.from(whole).subarray(0, -100));
    expect([count >= spans.length - 1, problems.length > 0]).toEqual([true, true]);
  }
});

test("the pieces of a Zipkin span are joined, and one with no time takes its trace's", async () => {
  const [root, call] = toZipkin(spans);
  const { timestamp, duration, tags, ...bare } = call;
  const { request, problems } = await read(
    json([root, { ...bare, tags }, { ...bare, timestamp, duration }, { ...bare, id: "1" }]),
  );
  expect([problems, runIntake(request).spans.slice(1)]).toMatchObject([
    [],
    [
      { status: "error", startTimeUnixNano: spans[1].span.startTimeUnixNano },
      { startTimeUnixNano: spans[0].span.startTimeUnixNano },
    ],
  ]);
});

test.each([
  ["id,name\n1,pay\n", "0: the format is not known. Goodput reads OTLP"],
  ["[INFO] Started\n{'a': 1}\nStopped", "0: the format is not known. Goodput reads OTLP"],
  ["<traces/>", "0: the format is not known. Goodput reads OTLP"],
  ['{"resourceSpans": [', "1: not valid JSON"],
  ['{"name":"package"}', "1: not a trace in a format that Goodput reads"],
  [Buffer.from(`\uFEFF${lines[0]}`, "utf16le"), "save it as UTF-8"],
])("%j is refused, with the cause", async (content, cause) => {
  expect((await read(content)).problems).toEqual([expect.stringContaining(cause)]);
});
