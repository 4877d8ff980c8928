import { expect, test } from "vitest";
import { HashedMap } from "../../collector/accountant/hashed-map";
import { Random } from "../support/random";

test.each([1, 7, 2 ** 32])("a HashedMap holds what a Map would, with %i distinct hashes", (hashes) => {
  const random = new Random(hashes);
  const hashText = (text) => (Math.imul(Number(text), 0x85ebca77) >>> 0) % hashes;
  const [own, plain] = [new HashedMap(), new Map()];
  for (let value = 0; value < 2000; value++) {
    const text = String(random.below(600));
    expect([own.get(hashText(text), text), own.putIfAbsent(hashText(text), text, value)]).toEqual(
      Array(2).fill(plain.get(text)),
    );
    if (!plain.has(text)) plain.set(text, value);
    if (value % 500 !== 250) continue;
    const removed = [...plain].filter(([, each]) => each % 3 === 0);
    expect(own.extract((each) => each % 3 === 0).values).toEqual(removed.map(([, each]) => each));
    for (const [each] of removed) plain.delete(each);
  }
  expect([own.texts, own.values]).toEqual([[...plain.keys()], [...plain.values()]]);
});
