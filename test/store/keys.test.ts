import { expect, test } from "vitest";
import { Filters, filterOf } from "../../lib/store/key-filter";
import { KeyIndex } from "../../lib/store/key-index";
import { rowsWithHashes } from "../../lib/store/key-pages";
import { Books } from "../support/books";
import { Random } from "../support/random";

const hashOf = (random) => random.bytes(4).readUInt32LE();
const inOrder = (rows) => [...new Set(rows)].sort((a, b) => a - b);

test("keys are found as in a plain list, over many epochs, restarts and changes of size", async () => {
  const random = new Random(1);
  const [partition] = (await Books.open()).store.partitions;
  const filed = [];
  for (const epochKeys of [50, 50, 7, 200, 50]) {
    const index = await KeyIndex.load(partition.glance(), partition.glance(), epochKeys);
    const confirm = await partition.write(async (writer) => {
      const progress = await writer.progress();
      for (let count = 0; count < 333; count++) {
        const key = [filed.length > 0 && random.chance(0.2) ? random.pick(filed)[0] : hashOf(random), 2 ** 32 - 800];
        key[1] += filed.push(key);
        index.add(...key);
        if (random.chance(0.01)) await index.file(writer, progress);
      }
      await index.file(writer, progress);
      await writer.putProgress(progress);
      return index.save(writer);
    });
    for (const count of [1, 40, 400]) {
      const hashes = Array.from({ length: count }, () => (random.chance(0.7) ? random.pick(filed)[0] : hashOf(random)));
      const rows = inOrder(filed.flatMap(([hash, row]) => (hashes.includes(hash) ? row : [])));
      expect(inOrder(await index.find(new Int32Array(hashes)))).toEqual(rows);
      expect(await rowsWithHashes(partition.glance(), hashes)).toEqual(rows);
      confirm();
    }
  }
});

test("filters name every epoch that has a hash, few that do not, and none that is dropped", () => {
  const random = new Random(2);
  const epochs = Array.from({ length: 20 }, () => Int32Array.from({ length: 6000 }, () => hashOf(random)));
  const filters = new Filters(5);
  for (const hashes of epochs) filters.add(filterOf(hashes));
  for (let dropped = 0; dropped < 10; dropped++) filters.dropFirst();
  const likely = epochs.map((hashes) => filters.ask(hashes));
  const own = likely.map((each, at) => each.filter(({ epoch }) => epoch === 5 + at).length);
  expect(own).toEqual([...Array(10).fill(0), ...Array(10).fill(6000)]);
  const falseHits = likely.flat().length - 10 * 6000;
  expect((190 * 6000) / falseHits).toBeGreaterThan(2000);
});
