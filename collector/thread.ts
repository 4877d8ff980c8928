import { once } from "node:events";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { type MessagePort, parentPort, Worker, workerData } from "node:worker_threads";
import { UserError } from "../lib/errors";
import { PACKAGE_ROOT } from "../lib/package-root";

// By default, a heap may grow to four times its live size before it is collected.
setFlagsFromString("--heap-growing-percent=40");
// The objects of one accounting pass live just long enough for V8 to treat them as long-lived. V8 would then allocate
// later ones directly in the old heap.
setFlagsFromString("--no-allocation-site-pretenuring");

export interface RunningThread<Ready> {
  ready: Ready;
  stop(): Promise<void>;
}

type ThreadStartup<Ready> = { ready: Ready } | { refused: string };

/**
 * The size of each thread's young heap, in megabytes. It is large enough that the objects of one accounting pass, or of
 * one slice of a file, are collected before they reach the old heap.
 */
const YOUNG_HEAP_MB = {
  receiver: 24,
  accountant: 96,
  writer: 24,
  "file-reader": 192,
  scheduler: 12,
  forwarder: 24,
  demo: 24,
};

/**
 * Starts one of the bundled threads. If the thread crashes, the process exits too. The journal makes a restart safe.
 */
export function createWorker(name: keyof typeof YOUNG_HEAP_MB, workerData?: unknown): Worker {
  const resourceLimits = { maxYoungGenerationSizeMb: YOUNG_HEAP_MB[name] };
  return new Worker(join(PACKAGE_ROOT, "dist", `${name}.js`), { workerData, resourceLimits }).on("error", (error) => {
    console.error(`goodput: the ${name} stopped:`, error);
    process.exit(1);
  });
}

/** Starts a thread whose entry point calls `runThread`, and waits until the thread is ready. */
export async function startThread<Ready>(
  name: keyof typeof YOUNG_HEAP_MB,
  options: unknown,
): Promise<RunningThread<Ready>> {
  const worker = createWorker(name, options);
  const [report] = (await once(worker, "message")) as [ThreadStartup<Ready>];
  if ("refused" in report) {
    await worker.terminate();
    throw new UserError(report.refused);
  }
  return {
    ready: report.ready,
    async stop() {
      worker.postMessage("stop");
      await once(worker, "exit");
    },
  };
}

/**
 * Runs inside a thread that `startThread` started. It reports when the thread is ready, and stops the thread on
 * request.
 */
export async function runThread<Options, Ready>(
  start: (options: Options) => Promise<RunningThread<Ready>>,
): Promise<void> {
  const port = parentPort as MessagePort;
  try {
    const service = await start(workerData as Options);
    port.postMessage({ ready: service.ready });
    await once(port, "message");
    await service.stop();
    // This ends only the thread. Node 20 aborts the process if a thread is terminated from outside while it parses HTTP.
    setImmediate(() => process.exit());
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    port.postMessage({ refused: error.message });
  }
}
