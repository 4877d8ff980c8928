import { expect, test } from "vitest";
import { protobufOf } from "../../bench/encodings";
import { WORKLOADS } from "../../bench/workloads";
import { FactReader } from "../../lib/ledger/fact-reader";
import { Vocabulary } from "../../lib/ledger/vocabulary";
import { Rejections, UndecodableError } from "../../lib/spans/errors";
import { type Batch, Intake } from "../../lib/spans/intake";
import { Masker } from "../../lib/spans/mask";
import { messages, microsOf } from "../../lib/spans/protobuf";
import { unpackedId } from "../../lib/spans/scan";
import { hexOf } from "../../lib/spans/span";
import { Random } from "../support/random";

const { FUZZ_ROUNDS = 10_000, FUZZ_SEED = 1 } = process.env;

function mutated(random, original) {
  let bytes = Buffer.from(original);
  for (let changes = 1 + random.below(3); changes > 0; changes--) {
    const at = random.below(bytes.length);
    if (random.chance(0.5)) bytes[at] ^= 1 << random.below(8);
    else if (random.chance(0.9)) bytes[at] = random.pick([0, 1, 0x0a, 0x12, 0x7f, 0x80, 0xff, random.below(256)]);
    else bytes = Buffer.concat([bytes.subarray(0, at), bytes.subarray(at + 1 + random.below(8))]);
  }
  return bytes;
}

const spansIn = (bytes) =>
  messages.request.decode(bytes).resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap(({ spans }) => spans));

test("a damaged request is refused, or what is stored of it reads the same in protobufjs and in the scanner", () => {
  const random = new Random(Number(FUZZ_SEED));
  const vocabulary = new Vocabulary();
  const intake = new Intake(new Masker(Buffer.from("key"), vocabulary.idKeys));
  const reader = new FactReader(vocabulary);
  const original = protobufOf([...WORKLOADS.standard(random, 8)].slice(0, 3));
  let taken = 0;
  for (let round = 0; round < Number(FUZZ_ROUNDS); round++) {
    const sent = mutated(random, original);
    let batch: Batch;
    try {
      batch = intake.take(Buffer.from(sent), new Rejections());
    } catch (error) {
      if (error instanceof UndecodableError) continue;
      throw error;
    }
    taken++;
    const scanned = [];
    reader.read(batch.bytes, 1, ({ traceId, spanId, start, end }) =>
      scanned.push([traceId, unpackedId(spanId), start, end]),
    );
    const decoded = spansIn(batch.bytes).map(({ traceId, spanId, startTimeUnixNano: start, endTimeUnixNano: end }) => [
      hexOf(traceId),
      hexOf(spanId),
      microsOf(start.low, start.high),
      microsOf(end.low, end.high),
    ]);
    expect([scanned, batch.spans], sent.toString("hex")).toEqual([decoded, decoded.length]);
  }
  expect(taken).toBeGreaterThan(Number(FUZZ_ROUNDS) / 4);
});
