// Reads what Python's console exporter and ClickHouse really wrote. test/fixtures/files/README.md lists the samples.
import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { describe, expect, test } from "vitest";
import { querySummary } from "../../lib/queries/core/summary";
import { TestLedger } from "../support/test-ledger";
import { read } from "./read-in-chunks";

const FOLDER = "test/fixtures/files";
const load = (name) => readFileSync(`${FOLDER}/${name}`, "utf8");
const SAMPLES = readdirSync(FOLDER).filter((name) => /^clickhouse-|^python-l/.test(name));
const otlp = await read(readFileSync(`${FOLDER}/otlp.pb`));
const sortById = (spans) => spans.toSorted((a, b) => a.spanId.localeCompare(b.spanId));

async function summarise(request) {
  const ledger = await TestLedger.open();
  await ledger.receiver.import(request);
  await ledger.settle();
  return querySummary(ledger.store, {});
}

/** Returns the OTLP spans without what the sample's format cannot hold. */
function expectedIn(name) {
  const change = (key, value) => {
    if (name.startsWith("python")) {
      if (key === "scope") return { name: "", version: "", attributes: {} };
      // Python rounds to a microsecond, by way of a float.
      return /UnixNano$/.test(key)
        ? expect.toSatisfy((nanos) => Math.abs(Number(BigInt(nanos) - BigInt(value))) < 1000)
        : value;
    }
    if (key !== "attributes" || name.includes("typed")) return value;
    const toText = (each) => (typeof each === "string" ? each : JSON.stringify(each));
    return Object.fromEntries(
      Object.entries(value).map(([inner, each]) => [inner, inner.includes(".header.") ? each[0] : toText(each)]),
    );
  };
  return JSON.parse(JSON.stringify(sortById(otlp.spans)), change);
}

test.each(SAMPLES)("%s gives the spans and the totals that OTLP gives", async (name) => {
  const { request, spans, problems } = await read(load(name));
  expect([problems, sortById(spans)]).toEqual([[], expectedIn(name)]);
  expect((await read(gzipSync(`\uFEFF${load(name).replaceAll("\n", "\r\n")}`), 1)).spans).toEqual(spans);

  const expected = await summarise(otlp.request);
  expect(expected).toMatchObject({ demand: 2, retries: 1 });
  // Python's rounding can move a duration by a microsecond.
  const allowRounding = (_, value) =>
    name.startsWith("python") && typeof value === "number" ? expect.closeTo(value, 1) : value;
  expect(await summarise(request)).toEqual(JSON.parse(JSON.stringify(expected), allowRounding));
});

describe("Python's console exporter", () => {
  const log = load("python-log.txt");
  const lines = load("python-lines.jsonl").trim().split("\n");
  const printed = log.match(/^\{\n {4}"name".*?^\}/gms);
  const addPrefix = (text, prefix) => text.split("\n").map((line) => prefix + line);
  const BROKEN = "a span is cut short, or other text is mixed into it";

  test.each([
    ["after a long start-up log", `${"Loading a module\n".repeat(2000)}${log}`],
    ["after many JSON logs", `${'{"id":1,"name":"shop","context":{"trace_id":"0x1"}}\n'.repeat(1200)}${log}`],
    ["after a blank line and a colour", `\n\x1b[32mINFO\x1b[0m Started\n${log}`],
    ["after log lines with open brackets", `[unclosed\nsettings = {\n${log}`],
    ["with log lines inside them", log.replaceAll('    "events"', 'WARNING slow\n  File "a.py", line 1\n    "events"')],
    ["written by a logger", printed.map((span) => `INFO:spans:${span}`).join("\n")],
    ["on one line each, written by a logger", lines.map((span) => `[INFO] ${span} (shop)`).join("\n")],
    ["with no line break between them", printed.join("")],
    ["all on one line", lines.join("")],
    ["in an indented list", JSON.stringify(JSON.parse(`[${lines}]`), null, 2)],
    ["with timestamps", addPrefix(log, "[pod/shop-1/app] 2027-01-04T19:35:45.123456789Z ").join("\n")],
    [
      "from two containers whose lines alternate",
      [printed.slice(0, 4), printed.slice(4)]
        .flatMap((spans, at) => [...addPrefix(spans.join("\n"), `\x1b[36mshop-${at}  | \x1b[0m`).entries()])
        .sort(([a], [b]) => a - b)
        .map(([, line]) => line)
        .join("\n"),
    ],
  ])("spans are found %s", async (_, text) => {
    const { spans, problems } = await read(text);
    expect([problems, sortById(spans)]).toEqual([[], expectedIn("python")]);
  });

  test("the first SDK's parent id and resource are read", async () => {
    const { spans, problems } = await read(load("python-1.0.0.txt"));
    expect([problems, spans]).toMatchObject([
      [],
      [{ parentSpanId: spans[1].spanId, status: "error", resource: { "service.name": "shop" } }, { kind: "server" }],
    ]);
  });

  test("a 64-bit id keeps every digit, and NaN does not break its span", async () => {
    const text = log.replace('"order-2"', "9007199254740993").replace("12.5", "NaN");
    const { spans, problems } = await read(text);
    expect([problems, spans.length]).toEqual([[], 8]);
    expect(spans.at(-1).attributes["operation.id"]).toBe("9007199254740993");
  });

  test("a span that lost its end is reported by its line, and no other span is lost", async () => {
    for (const spans of [printed, lines])
      for (let length = 14; length < spans[1].length; length += 11) {
        const { count, problems } = await read([spans[0], spans[1].slice(0, length), spans[2]].join("\n"), length);
        expect([count, problems]).toEqual([2, [`${spans[0].split("\n").length + 1}: ${BROKEN}`]]);
      }
  });

  test("a span that lost its first lines is reported", async () => {
    const first = printed[0].split("\n");
    for (let lost = 1; lost < first.length - 2; lost++) {
      const { count, problems } = await read([...first.slice(lost), printed[1]].join("\n"));
      expect([count, problems]).toEqual([1, [expect.stringContaining(BROKEN)]]);
    }
  });

  test.each([
    [JSON.stringify({ log: lines[0] }), BROKEN],
    [lines[0].replace(/"end_time": "[^"]*"/, '"end_time": null'), "end_time is missing"],
    [lines[0].replace(/\d{4}-\d\d-\d\d/, "2027-02-31"), "start_time must be a time such as"],
    [lines[0].replace("SpanKind.SERVER", "SpanKind.OTHER"), "kind must be"],
    [`${lines[0]}\n{"resourceSpans":[]}`, "2: OTLP JSON must be in a file of its own"],
  ])("a span that cannot be read is never left out silently: %#", async (text, cause) => {
    expect((await read(text)).problems).toEqual([expect.stringContaining(cause)]);
  });
});

describe("ClickHouse", () => {
  const row = JSON.parse(load("clickhouse-map.jsonl").split("\n")[0]);
  const csv = load("clickhouse-map.csv");
  const readRow = (changes) => read(JSON.stringify({ ...row, ...changes }));

  test.each([
    "2027-01-04 10:00:00.123456000",
    "2027-01-04T10:00:00.123456Z",
    "2027-01-04T15:30:00.123456+05:30",
    "2027-01-04 02:00:00.123456-08",
    "1799056800.123456",
    "1799056800123456000",
    1799056800123456,
  ])("the time %j is read", async (Timestamp) => {
    expect((await readRow({ Timestamp })).spans[0].startTimeUnixNano).toBe("1799056800123456000");
  });

  test.each([
    [{ Duration: undefined }, "the column Duration is missing"],
    [{ ParentSpanId: undefined, SpanKind: undefined }, "the columns ParentSpanId, SpanKind are missing"],
    [{ Duration: "6.28E+07" }, "Duration must be a whole number of nanoseconds"],
    [{ Timestamp: "04/01/2027 10:00" }, "Timestamp must be a time such as"],
    [{ StatusCode: "Broken" }, "the status code must be"],
    [{ SpanAttributes: "{'a':'b" }, "SpanAttributes is cut short"],
  ])("a bad row is refused, with the cause: %#", async (changes, cause) => {
    expect(await readRow(changes)).toMatchObject({ count: 0, problems: [expect.stringContaining(cause)] });
  });

  test("a 64-bit id in a JSON column keeps every digit", async () => {
    for (const name of ["typed.jsonl", "typed-array.txt", "typed.tsv"]) {
      const { spans } = await read(load(`clickhouse-${name}`).replace('"order-2"', "9007199254740993"));
      expect(spans.find((span) => span.name === "refund").attributes["operation.id"]).toBe("9007199254740993");
    }
  });

  test("a table that lacks a column or its header is refused once", async () => {
    expect((await read(csv.replace('"Duration"', '"Millis"'))).problems).toEqual([
      "0: the column Duration is missing: export otel_traces with SELECT *",
    ]);
    expect((await read(csv.slice(csv.indexOf("\n") + 1))).problems).toEqual([expect.stringContaining("no header")]);
  });

  test("a table that a spreadsheet saved again is read", async () => {
    const [header, ...rows] = parse(csv);
    const names = header.map((name) => name.replace(/(?<=[a-z])[A-Z]/g, " $&"));
    const saved = rows.map((cells) => cells.with(header.indexOf("Duration"), `${cells[header.indexOf("Duration")]}.0`));
    for (const delimiter of [";", "\t"]) {
      const { spans, problems } = await read(stringify([["Traces"], names, ...saved, []], { delimiter }));
      expect([problems, sortById(spans)]).toEqual([[], expectedIn("map")]);
    }
  });

  test("rows as JSON arrays are refused, with a format that works", async () => {
    for (const first of [Object.keys(row), Object.values(row)])
      expect((await read(JSON.stringify(first))).problems).toEqual([expect.stringContaining("FORMAT JSONEachRow")]);
  });

  test("two tables can be joined, and a row that is cut short is reported by its line", async () => {
    const tsv = load("clickhouse-map-with-types.tsv");
    expect(await read(tsv + tsv.slice(0, -30))).toMatchObject({
      count: 15,
      problems: [expect.stringMatching(/^20: the header has 22 columns/)],
    });
    expect(await read(csv.slice(0, -3))).toMatchObject({ count: 7, problems: [expect.stringMatching(/^9: a quote/)] });
  });
});
