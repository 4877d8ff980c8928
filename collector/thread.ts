import { once } from "node:events";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { type MessagePort, parentPort, Worker, workerData } from "node:worker_threads";
import { UserError } from "../lib/errors";
import { PACKAGE_ROOT } from "../lib/package-root";

// Left alone, a heap may grow to four times what it holds before it is collected.
setFlagsFromString("--heap-growing-percent=40");
// What a pass of accounting builds lives just long enough to be taken for lasting, and would go straight to the old heap.
setFlagsFromString("--no-allocation-site-pretenuring");

export interface RunningThread<Ready> {
  ready: Ready;
  stop(): Promise<void>;
}

type ThreadStartup<Ready> = { ready: Ready } | { refused: string };

/** Megabytes of young heap: enough that what is built for one pass of accounting, or one piece of a file, dies young. */
const YOUNG = { receiver: 24, accountant: 96, writer: 24, "file-reader": 192, scheduler: 12, demo: 24 };

/** One of the bundled threads. If it dies, so does the process: the journal makes a restart safe. */
export function newThread(name: keyof typeof YOUNG, workerData?: unknown): Worker {
  const resourceLimits = { maxYoungGenerationSizeMb: YOUNG[name] };
  return new Worker(join(PACKAGE_ROOT, "dist", `${name}.js`), { workerData, resourceLimits }).on("error", (error) => {
    console.error(`goodput: the ${name} stopped:`, error);
    process.exit(1);
  });
}

export async function startThread<Ready>(name: keyof typeof YOUNG, options: unknown): Promise<RunningThread<Ready>> {
  const worker = newThread(name, options);
  const [report] = (await once(worker, "message")) as [ThreadStartup<Ready>];
  if ("refused" in report) {
    await worker.terminate();
    throw new UserError(report.refused);
  }
  return {
    ready: report.ready,
    async stop() {
      worker.postMessage("stop");
      await once(worker, "message");
      await worker.terminate();
    },
  };
}

/** The other end of `startThread`. */
export async function runThread<Options, Ready>(
  start: (options: Options) => Promise<RunningThread<Ready>>,
): Promise<void> {
  const port = parentPort as MessagePort;
  try {
    const service = await start(workerData as Options);
    port.postMessage({ ready: service.ready });
    await once(port, "message");
    await service.stop();
    port.postMessage("stopped");
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    port.postMessage({ refused: error.message });
  }
}
