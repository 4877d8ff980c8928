import protobuf from "protobufjs";
import { describe, expect, test } from "vitest";
import { UndecodableError } from "../../lib/spans/errors";
import { messages, toInt64 } from "../../lib/spans/protobuf";
import { runIntake } from "../support/intake";

const TRACE = "5b8efff798038103d269b633813fc60c";
const SPAN = "eee19b7ec3c1b174";
const START = "1780000000123456789";
const END = "1780000001123456789";
const clean = {
  traceId: TRACE,
  spanId: SPAN,
  name: "pay",
  kind: 2,
  startTimeUnixNano: START,
  endTimeUnixNano: END,
  status: { code: 2 },
};
const wrap = (...spans) => ({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
const base64 = (text, from) => Buffer.from(text, from).toString("base64");
const [expected] = runIntake(wrap(clean)).spans;

test("a clean span is read exactly", () => {
  expect(expected).toMatchObject({
    traceId: TRACE,
    spanId: SPAN,
    parentSpanId: null,
    kind: "server",
    status: "error",
    startTimeUnixNano: START,
  });
});

describe("each variation that real senders write in JSON is read as the clean span", () => {
  test.each([
    ["upper-case ids", { traceId: TRACE.toUpperCase(), spanId: SPAN.toUpperCase() }],
    ["base64 ids", { traceId: base64(TRACE, "hex"), spanId: base64(SPAN, "hex") }],
    ["base64 of the hex text", { traceId: base64(TRACE), spanId: base64(SPAN) }],
    ["enum names", { kind: "SPAN_KIND_SERVER", status: { code: "STATUS_CODE_ERROR" } }],
    ["halves with a signed low", { startTimeUnixNano: toInt64(BigInt(START)), endTimeUnixNano: toInt64(BigInt(END)) }],
    ["an empty parent", { parentSpanId: "" }],
    ["a parent of zeros", { parentSpanId: "0".repeat(16) }],
    ["nulls and unknown fields", { parentSpanId: null, attributes: null, novel: { a: 1 } }],
  ])("%s", (_, changes) => {
    expect(runIntake(wrap({ ...clean, ...changes })).spans).toEqual([expected]);
  });

  test("snake_case, the old name of scope spans, and bare numbers beyond 2^53", () => {
    const span = `{"trace_id":"${TRACE}","span_id":"${SPAN}","name":"pay","kind":2,"status":{"code":2},"start_time_unix_nano":${START},"end_time_unix_nano": ${END}}`;
    expect(runIntake(`{"resource_spans":[{"instrumentation_library_spans":[{"spans":[${span}]}]}]}`).spans).toEqual([
      expected,
    ]);
  });
});

test("every type of attribute comes back whole", () => {
  const text = '{"timeUnixNano":1780000000123456789}';
  const values = {
    text: { stringValue: text },
    big: { intValue: "9223372036854775807" },
    negative: { intValue: -5 },
    zero: { intValue: 0 },
    no: { boolValue: false },
    half: { doubleValue: 0.5 },
    bytes: { bytesValue: "AP8=" },
    nested: { kvlistValue: { values: [{ key: "list", value: { arrayValue: { values: [{ stringValue: "" }] } } }] } },
  };
  const request = JSON.stringify(
    wrap({ ...clean, attributes: Object.entries(values).map(([key, value]) => ({ key, value })) }),
  );
  expect(runIntake(request).spans[0].attributes).toEqual({
    text,
    big: "9223372036854775807",
    negative: -5,
    zero: 0,
    no: false,
    half: 0.5,
    bytes: "00ff",
    nested: { list: [""] },
  });
});

describe("protobuf", () => {
  const field = (number, bytes) =>
    Buffer.from(
      protobuf.Writer.create()
        .uint32(number * 8 + 2)
        .bytes(bytes)
        .finish(),
    );
  const span = () => messages.request.decode(runIntake(wrap(clean)).sent).resourceSpans[0].scopeSpans[0].spans[0];

  test("with hex text for ids, or with scope spans in field 1000, gives the clean span", () => {
    const hexText = messages.span.encode(
      Object.assign(span(), { traceId: Buffer.from(TRACE), spanId: Buffer.from(SPAN) }),
    );
    expect(runIntake(field(1, field(2, field(2, hexText)))).spans).toEqual([expected]);
    expect(runIntake(field(1, field(1000, field(2, messages.span.encode(span()))))).spans).toEqual([expected]);
  });

  test("that is cut short anywhere is undecodable", () => {
    const { sent: bytes } = runIntake(wrap(clean));
    for (let length = 1; length < bytes.length; length++)
      expect(() => runIntake(bytes.subarray(0, length))).toThrow(UndecodableError);
  });

  test("with an attribute nested 2,000 deep loses that span alone", () => {
    let value = Buffer.alloc(0);
    for (let depth = 0; depth < 2000; depth++) value = field(5, field(1, value));
    const valid = messages.span.encode(span());
    const spans = Buffer.concat([field(2, Buffer.concat([valid, field(9, field(2, value))])), field(2, valid)]);
    expect(runIntake(field(1, field(2, spans)))).toMatchObject({
      spans: [expected],
      rejected: 1,
      message: expect.stringContaining("nested"),
    });
  });
});

test.each([
  [{ traceId: "abcd" }, "invalid trace id: it must be 16 bytes"],
  [{ traceId: "0".repeat(32) }, "invalid trace id: it is all zeros"],
  [{ spanId: "sid1" }, "invalid span id"],
  [{ spanId: "not an id" }, "invalid span id"],
  [{ spanId: undefined }, "the span id is missing"],
  [{ parentSpanId: "ab" }, "invalid parent span id"],
  [{ startTimeUnixNano: undefined }, "the start time is missing"],
  [{ startTimeUnixNano: "noon" }, "the start time must be a 64-bit integer"],
  [{ endTimeUnixNano: "1000" }, "the end time is before the start time"],
  [{ endTimeUnixNano: "18000000000000000000" }, "after the year 2200"],
  [{ attributes: { a: 1 } }, "attributes must be an array"],
])("a span with %j is rejected by name, and its neighbour kept", (changes, cause) => {
  const { spans, rejected, message } = runIntake(wrap({ ...clean, name: "odd", ...changes }, clean));
  expect([spans, rejected]).toEqual([[expected], 1]);
  expect(message).toMatch(new RegExp(`^span "odd": .*${cause}`));
});

test.each(["{", "[]", "null", '{"resourceSpans":7}', '{"resourceSpans":[{"scopeSpans":[3]}]}'])(
  "%s is undecodable",
  (text) => {
    expect(() => runIntake(text)).toThrow(UndecodableError);
  },
);
