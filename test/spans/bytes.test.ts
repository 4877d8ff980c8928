import { expect, test } from "vitest";
import { ByteReader, ByteWriter } from "../../lib/spans/bytes";
import { ByteDictionary } from "../../lib/spans/dictionary";
import { Wire } from "../../lib/spans/wire";
import { Random } from "../support/random";

test("numbers of any size, text and framed bytes come back as they were written, whatever the chunk", () => {
  const random = new Random(1);
  const edges = Array.from({ length: 90 }, (_, power) => [2 ** power - 1, 2 ** power]).flat();
  const numbers = [...edges, ...Array.from({ length: 500 }, () => Math.floor(2 ** (53 * random.next())))];
  const texts = ["", "plain", "naïve 🙂", "x".repeat(48), "y".repeat(200)];
  const frames = [0, 4, 124, 128, 16_380, 16_384].map((size) => random.bytes(size));
  const writer = new ByteWriter(16);
  for (const number of numbers) writer.number(number);
  for (const number of [-(2 ** 51), -1, 0, 2 ** 51]) writer.signed(number);
  for (const text of texts) writer.text(text);
  writer.hex("0123456789abcdef");
  for (const frame of frames) {
    const opened = writer.open();
    writer.copy(frame);
    writer.close(opened);
  }

  const reader = new ByteReader(writer.take());
  expect(reader.numbers(numbers.length)).toEqual(numbers);
  expect([0, 0, 0, 0].map(() => reader.signed())).toEqual([-(2 ** 51), -1, 0, 2 ** 51]);
  expect([...texts.map(() => reader.text()), reader.text("hex")]).toEqual([...texts, "0123456789abcdef"]);
  expect(frames.map((frame) => reader.take(reader.number()).equals(frame))).not.toContain(false);
  expect(reader.done).toBe(true);
});

test("a dictionary never confuses two byte strings, although it compares them as doubles", () => {
  const dictionary = new ByteDictionary();
  const intern = (hex) => dictionary.intern(new Wire(Buffer.from(hex + "11".repeat(32), "hex")).view, 0, 40);
  const [zero, negativeZero, nan, otherNan] = [
    "0000000000000000",
    "0000000000000080",
    "010000000000f87f",
    "020000000000f87f",
  ];
  expect([zero, zero, negativeZero, negativeZero, nan, otherNan].map(intern)).toEqual([0, 0, 1, 1, 2, 3]);
});
