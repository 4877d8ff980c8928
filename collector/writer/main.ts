// The entry point of the writer thread. It runs the calls that `LedgerWriterThread` sends, one transaction at a time.

import { on } from "node:events";
import { getPriority, setPriority } from "node:os";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { openStore } from "../../lib/store/open";
import type { Partition } from "../../lib/store/partition";
import { createTransactionRunner, type TableTransaction } from "../../lib/store/tables/table-transaction";
import { expectsReply, restoreBuffers, type TableMethod, type WriterCall, type WriterReply } from "./calls";

const port = parentPort as MessagePort;
// The accountant has the most work, and should not wait for a core. Only Linux gives a thread its own priority.
try {
  if (process.platform === "linux") setPriority(Math.min(19, getPriority() + 4));
} catch {
  // A sandbox may forbid the change of priority.
}

const calls = on(port, "message");
const store = await openStore(workerData);
const runner = createTransactionRunner(store.partitions[0] as Partition);

/** Returns null when the thread must stop. */
const nextCall = async (): Promise<WriterCall | null> => (await calls.next()).value[0];
const reply = (message: WriterReply): void => port.postMessage(message);

async function runTransaction(synced: boolean): Promise<void> {
  let call = undefined as WriterCall | undefined;
  /** Runs calls up to the next commit. Returns whether more calls of the same transaction follow that commit. */
  const work = async (tables: TableTransaction): Promise<boolean> => {
    for (call = (await nextCall()) as WriterCall; call[0] !== "end"; call = (await nextCall()) as WriterCall) {
      if (call[0] === "commit") return tables.finish(call[1][0] as number).then(() => true);
      const value = await Reflect.apply(
        tables[call[0] as Exclude<TableMethod, "commit">],
        tables,
        restoreBuffers(call[1]),
      );
      if (expectsReply(call)) reply({ value });
    }
    if (!call[1][0]) throw new Error("the transaction was abandoned");
    return false;
  };
  try {
    for (let more = true; more; reply({ value: undefined })) {
      call = undefined;
      more = await runner.write(work, synced);
    }
  } catch (error) {
    // The database's own errors cannot be cloned, so only the message and the stack are sent.
    const failure = new Error((error as Error).message, { cause: (error as Error).stack });
    for (; call?.[0] !== "end"; call = (await nextCall()) as WriterCall)
      if (call && expectsReply(call)) reply({ failure });
    reply({ failure });
  }
}

for (let call = await nextCall(); call; call = await nextCall()) await runTransaction(call[1][0] as boolean);
await store.close();
await calls.return?.();
