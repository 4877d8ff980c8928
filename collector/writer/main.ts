import { on } from "node:events";
import { getPriority, setPriority } from "node:os";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { openStore } from "../../lib/store/open";
import type { Partition } from "../../lib/store/partition";
import { isAnswered, restoreBuffers, type WriterCall, type WriterReply } from "./calls";
import { createLedgerWriter, type LedgerTransaction } from "./ledger-writer";

const port = parentPort as MessagePort;
// The accountant has the most to do, and should not wait for a core. Only on Linux has a thread a priority of its own.
try {
  if (process.platform === "linux") setPriority(Math.min(19, getPriority() + 4));
} catch {
  // A sandbox may forbid it.
}

const calls = on(port, "message");
const store = await openStore(workerData);
const ledgerWriter = createLedgerWriter(store.partitions[0] as Partition);

const next = async (): Promise<WriterCall | null> => (await calls.next()).value[0];
const answer = (given: WriterReply): void => port.postMessage(given);

async function cycle(synced: boolean): Promise<void> {
  let call = undefined as WriterCall | undefined;
  /** Says whether the turn goes on after this commit. */
  const work = async (ledger: LedgerTransaction): Promise<boolean> => {
    for (call = (await next()) as WriterCall; call[0] !== "end"; call = (await next()) as WriterCall) {
      if (call[0] === "commit") return ledger.finish(call[1][0] as number).then(() => true);
      const value = await Reflect.apply(
        ledger[call[0] as Exclude<keyof LedgerTransaction, "commit">],
        ledger,
        restoreBuffers(call[1]),
      );
      if (isAnswered(call)) answer({ value });
    }
    if (!call[1][0]) throw new Error("the turn was abandoned");
    return false;
  };
  try {
    for (let more = true; more; answer({ value: undefined })) {
      call = undefined;
      more = await ledgerWriter.write(work, synced);
    }
  } catch (error) {
    // The database's own errors cannot be cloned whole.
    const failure = new Error((error as Error).message, { cause: (error as Error).stack });
    for (; call?.[0] !== "end"; call = (await next()) as WriterCall) if (call && isAnswered(call)) answer({ failure });
    answer({ failure });
  }
}

for (let call = await next(); call; call = await next()) await cycle(call[1][0] as boolean);
await store.close();
await calls.return?.();
