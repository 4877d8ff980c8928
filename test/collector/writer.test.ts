import { expect, onTestFinished, test } from "vitest";
import { LedgerWriterThread } from "../../collector/writer/writer-thread";
import { claimStore, openStore } from "../../lib/store/open";
import { scratchDirectory } from "../support/product";

async function opened() {
  const place = await claimStore({ data: scratchDirectory() });
  const location = await place.prepare();
  const store = await openStore(location);
  const ledgerWriter = new LedgerWriterThread(location, store.partitions[0]);
  onTestFinished(async () => {
    for (const each of [ledgerWriter, store]) await each.close();
    await place.release();
  });
  return ledgerWriter;
}

const traceAt = (row) => Buffer.from([row, 3, 7, 8, 9]);
const twice = (ledger) => ledger.putKeyRun(1, traceAt(1)).then(() => ledger.putKeyRun(1, traceAt(1)));
const stored = (ledgerWriter) => ledgerWriter.write((ledger) => ledger.traces([1, 2, 3]), false);

test("a turn reads what it has written, as Buffers, and commits it", async () => {
  const ledgerWriter = await opened();
  const read = await ledgerWriter.write((ledger) => ledger.putTraces(traceAt(1)).then(() => ledger.traces([1])), true);
  expect([read, await stored(ledgerWriter)]).toStrictEqual([traceAt(1), traceAt(1)]);
});

test.each([
  ["the accountant fails", () => Promise.reject(new Error("its own fault")), "its own fault"],
  ["a write that nobody waited for fails", twice, "UNIQUE"],
  ["a read follows a write that failed", (ledger) => twice(ledger).then(() => ledger.progress()), "UNIQUE"],
])("when %s, nothing of the turn is kept and the next one works", async (_, fail, message) => {
  const ledgerWriter = await opened();
  await expect(
    ledgerWriter.write((ledger) => ledger.putTraces(traceAt(1)).then(() => fail(ledger)), false),
  ).rejects.toThrow(message);
  await ledgerWriter.write((ledger) => ledger.putTraces(traceAt(3)), false);
  expect(await stored(ledgerWriter)).toEqual(traceAt(3));
});

test("a turn goes on past a commit, reads what is not committed yet, and loses only that when it fails", async () => {
  const ledgerWriter = await opened();
  const work = async (ledger) => {
    await ledger.putTraces(Buffer.concat([traceAt(1), traceAt(2)]));
    const first = ledger.commit(0);
    await ledger.putTraces(Buffer.concat([Buffer.from([1, 0]), traceAt(3)]));
    expect(await ledger.traces([1, 2, 3])).toEqual(Buffer.concat([traceAt(2), traceAt(3)]));
    await first;
    await twice(ledger);
    await expect(ledger.commit(0)).rejects.toThrow("UNIQUE");
    await ledger.putTraces(traceAt(3));
  };
  await expect(ledgerWriter.write(work, false)).rejects.toThrow("UNIQUE");
  expect(await stored(ledgerWriter)).toEqual(Buffer.concat([traceAt(1), traceAt(2)]));
});
