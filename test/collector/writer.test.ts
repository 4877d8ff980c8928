import { expect, onTestFinished, test } from "vitest";
import { LedgerWriterThread } from "../../collector/writer/writer-thread";
import { claimStore, openStore } from "../../lib/store/open";
import { scratchDirectory } from "../support/product";

async function openThread() {
  const place = await claimStore({ data: scratchDirectory() });
  const location = await place.prepare();
  const store = await openStore(location);
  const thread = new LedgerWriterThread(location, store.partitions[0]);
  onTestFinished(async () => {
    for (const each of [thread, store]) await each.close();
    await place.release();
  });
  return thread;
}

const encodeTrace = (row) => Buffer.from([row, 3, 7, 8, 9]);
const violateUniqueKey = (tables) =>
  tables.putKeyRun(1, encodeTrace(1)).then(() => tables.putKeyRun(1, encodeTrace(1)));
const readStored = (thread) => thread.write((tables) => tables.readTraces([1, 2, 3]), false);

test("a transaction reads what it has written, as Buffers, and commits it", async () => {
  const thread = await openThread();
  const read = await thread.write(
    (tables) => tables.putTraces(encodeTrace(1)).then(() => tables.readTraces([1])),
    true,
  );
  expect([read, await readStored(thread)]).toStrictEqual([encodeTrace(1), encodeTrace(1)]);
});

test.each([
  ["the accountant fails", () => Promise.reject(new Error("its own fault")), "its own fault"],
  ["a write that nobody waited for fails", violateUniqueKey, "UNIQUE"],
  ["a read follows a write that failed", (tables) => violateUniqueKey(tables).then(() => tables.progress()), "UNIQUE"],
])("when %s, nothing of the transaction is kept and the next one works", async (_, fail, message) => {
  const thread = await openThread();
  await expect(
    thread.write((tables) => tables.putTraces(encodeTrace(1)).then(() => fail(tables)), false),
  ).rejects.toThrow(message);
  await thread.write((tables) => tables.putTraces(encodeTrace(3)), false);
  expect(await readStored(thread)).toEqual(encodeTrace(3));
});

test("a transaction goes on past a commit, reads what is not committed yet, and loses only that when it fails", async () => {
  const thread = await openThread();
  const work = async (tables) => {
    await tables.putTraces(Buffer.concat([encodeTrace(1), encodeTrace(2)]));
    const first = tables.commit(0);
    await tables.putTraces(Buffer.concat([Buffer.from([1, 0]), encodeTrace(3)]));
    expect(await tables.readTraces([1, 2, 3])).toEqual(Buffer.concat([encodeTrace(2), encodeTrace(3)]));
    await first;
    await violateUniqueKey(tables);
    await expect(tables.commit(0)).rejects.toThrow("UNIQUE");
    await tables.putTraces(encodeTrace(3));
  };
  await expect(thread.write(work, false)).rejects.toThrow("UNIQUE");
  expect(await readStored(thread)).toEqual(Buffer.concat([encodeTrace(1), encodeTrace(2)]));
});
