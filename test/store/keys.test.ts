import { expect, test } from "vitest";
import { EpochFilters, KeyFilter } from "../../lib/store/id-index/key-filter";
import { KeyIndex } from "../../lib/store/id-index/key-index";
import { findRowsByHash } from "../../lib/store/id-index/key-pages";
import { Random } from "../support/random";
import { TestLedger } from "../support/test-ledger";

const randomHash = (random) => random.bytes(8).readUIntLE(0, 5) % 2 ** 36;
const inOrder = (rows) => [...new Set(rows)].sort((a, b) => a - b);

test("keys are found as in a plain list, over many epochs, restarts and changes of size", async () => {
  const random = new Random(1);
  const [partition] = (await TestLedger.open()).store.partitions;
  const added = [];
  for (const epochKeys of [50, 50, 7, 200, 50]) {
    const index = await KeyIndex.load(partition.readLatestTables(), partition.readLatestTables(), epochKeys);
    const confirm = await partition.write(async (writer) => {
      const progress = await writer.progress();
      for (let count = 0; count < 333; count++) {
        const key = [
          added.length > 0 && random.chance(0.2) ? random.pick(added)[0] : randomHash(random),
          2 ** 32 - 800,
        ];
        key[1] += added.push(key);
        index.add(...key);
        if (random.chance(0.01)) await index.closeFullEpochs(writer, progress);
      }
      await index.closeFullEpochs(writer, progress);
      await writer.putProgress(progress);
      return index.save(writer);
    });
    for (const count of [1, 40, 400]) {
      const hashes = Array.from({ length: count }, () =>
        random.chance(0.7) ? random.pick(added)[0] : randomHash(random),
      );
      const rows = inOrder(added.flatMap(([hash, row]) => (hashes.includes(hash) ? row : [])));
      expect(inOrder(await index.find(hashes))).toEqual(rows);
      expect(await findRowsByHash(partition.readLatestTables(), hashes)).toEqual(rows);
      confirm();
    }
  }
});

test.each([
  ["spread evenly", randomHash],
  [
    "crowded into a few buckets",
    (random) => random.below(16) * 2 ** 32 + random.pick([0, 7, 0xffff]) * 2 ** 16 + 257 * random.below(256),
  ],
])("filters name just the epochs that have a hash and are not dropped, with hashes %s", (_, next) => {
  const random = new Random(2);
  const epochs = Array.from({ length: 40 }, (_, at) =>
    Float64Array.from({ length: at === 25 ? 9000 : 600 }, () => next(random)),
  );
  const filters = new EpochFilters(5);
  for (const [at, hashes] of epochs.entries()) filters.add(KeyFilter.build(5 + at, hashes));
  for (let dropped = 0; dropped < 10; dropped++) filters.dropFirst();

  const held = epochs.map((hashes) => random.pick([...hashes]));
  const asked = new Set([...held, ...held.map((hash) => (hash + 2 ** 32) % 2 ** 36), ...held.map(() => next(random))]);
  const expected = epochs.flatMap((hashes, at) =>
    [...hashes].flatMap((hash) => (at >= 10 && asked.has(hash) ? `${5 + at} ${hash}` : [])),
  );
  expect(
    filters
      .findMatches([...asked])
      .map(({ epoch, hash }) => `${epoch} ${hash}`)
      .sort(),
  ).toEqual(expected.sort());
});
