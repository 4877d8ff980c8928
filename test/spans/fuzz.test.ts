import assert from "node:assert";
import { expect, test } from "vitest";
import { toDescribedSpans, toJson, toProtobuf } from "../../bench/encodings";
import { WORKLOADS } from "../../bench/workloads";
import { FactReader } from "../../lib/ledger/facts/fact-reader";
import { Vocabulary } from "../../lib/ledger/facts/vocabulary";
import { UndecodableError } from "../../lib/spans/errors";
import { readWholeJson } from "../../lib/spans/files/read";
import { messages } from "../../lib/spans/protobuf";
import { toSpan } from "../../lib/spans/span";
import { unpackId } from "../../lib/spans/unpacker";
import { toJaeger, toZipkin } from "../support/formats";
import { runIntake } from "../support/intake";
import { Random } from "../support/random";

const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 5000);
const random = new Random(Number(process.env.FUZZ_SEED ?? 1));
const SPANS = [...WORKLOADS.standard(random, 8)].slice(0, 3);
const reader = new FactReader(new Vocabulary());

function mutate(original) {
  let bytes = Buffer.from(original);
  for (let changes = 1 + random.below(3); changes > 0; changes--) {
    const at = random.below(bytes.length);
    if (random.chance(0.5)) bytes[at] ^= 1 << random.below(8);
    else if (random.chance(0.9)) bytes[at] = random.pick([0, 1, 0x0a, 0x12, 0x7f, 0x80, 0xff, random.below(256)]);
    else bytes = Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 1 + random.below(8))]);
  }
  return bytes;
}

const decodeSpans = (bytes) =>
  messages.request
    .decode(bytes)
    .resourceSpans.flatMap(({ resource, scopeSpans }) =>
      scopeSpans.flatMap(({ scope, spans }) => spans.map((span) => toSpan(span, resource, scope))),
    );

/** Returns what is stored, or undefined if the request is refused. Any other error fails the test. */
function tryIntake(request) {
  try {
    return runIntake(request);
  } catch (error) {
    if (error instanceof UndecodableError) return undefined;
    throw error;
  }
}

function expectCountable({ packed, spans }) {
  const scanned = [];
  reader.read(packed, 1, {
    take: ({ traceId, spanId, end }) => scanned.push([traceId, unpackId(spanId), end]),
    fail: assert.ifError,
  });
  expect(scanned).toEqual(
    spans.map(({ traceId, spanId, endTimeUnixNano }) => [traceId, spanId, Number(BigInt(endTimeUnixNano) / 1000n)]),
  );
}

test("damaged protobuf is refused, or what is stored of it is what protobufjs reads in it", () => {
  const original = toProtobuf(SPANS);
  let compared = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const sent = mutate(original);
    const stored = tryIntake(Buffer.from(sent));
    if (!stored) continue;
    expectCountable(stored);
    if (stored.rejected > 0 || stored.bytes.includes("masked-")) continue;
    expect(stored.spans, sent.toString("hex")).toEqual(decodeSpans(sent));
    compared++;
  }
  expect(compared).toBeGreaterThan(ROUNDS / 4);
});

const ODD_VALUES = [null, true, "", "x", "-1", -1, 1.5, 1e300, [], [null], [[]], {}, { a: {} }, "0".repeat(32), "1e3"];

/** Returns the document with one value, at any depth, replaced by a value of any type. */
function withOddValue(json) {
  const copy = structuredClone(json);
  for (let holder = copy; ; ) {
    const key = random.pick(Object.keys(holder));
    if (Object.keys(holder[key] ?? "").length > 0 && typeof holder[key] === "object" && random.chance(0.85))
      holder = holder[key];
    else {
      holder[key] = random.pick(ODD_VALUES);
      return Buffer.from(JSON.stringify(copy));
    }
  }
}

test.each([
  ["OTLP", toJson(SPANS)],
  ["Jaeger", toJaeger(toDescribedSpans(SPANS))],
  ["Zipkin", toZipkin(toDescribedSpans(SPANS))],
])("damaged %s JSON gives spans that can be counted, or a reason", (_, json) => {
  let read = 0;
  for (let round = 0; round < ROUNDS / 10; round++) {
    const sent = round % 2 ? withOddValue(json) : mutate(Buffer.from(JSON.stringify(json)));
    const requests = readWholeJson(sent).flatMap(({ request }) => request ?? []);
    for (const stored of [...requests, String(sent)].flatMap((request) => tryIntake(request) ?? [])) {
      expectCountable(stored);
      read += stored.spans.length;
    }
  }
  expect(read).toBeGreaterThan(ROUNDS / 10);
});

test("spans beyond one batch come back whole and in order", () => {
  const sent = toProtobuf([...WORKLOADS.scattered(random, 3200)]);
  expect(runIntake(sent).spans).toEqual(decodeSpans(sent));
});
