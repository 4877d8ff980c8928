import { type ChildProcess, fork } from "node:child_process";
import { readFile } from "node:fs/promises";
import { totalmem } from "node:os";
import { join } from "node:path";
import { getHeapStatistics } from "node:v8";
import { PACKAGE_ROOT } from "../../lib/package-root";
import type { FromQueryProcess, ToQueryProcess } from "./messages";

export interface ProcessLimits {
  /** How long it may work without a pause. */
  seconds: number;
  /** Sums and database rows lie outside the heap, so its heap limit alone does not bound it. */
  residentBytes: number;
}

export const LIMITS: ProcessLimits = {
  seconds: 60,
  residentBytes: Math.min(
    Math.max(2 ** 30, 2 * getHeapStatistics().heap_size_limit),
    0.75 * Math.min(totalmem(), process.constrainedMemory() || Infinity),
  ),
};

const OUT_OF_MEMORY = "a question needed more memory than it may have";

/** Only Linux tells this of another process. */
async function residentBytesOf({ pid }: ChildProcess): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, "utf8").catch(() => "");
  return 1024 * Number(/VmRSS:\s*(\d+)/.exec(status)?.[1] ?? 0);
}

type ChildMessage<Type> = Extract<FromQueryProcess, { type: Type }>;

/** One run of the query process, which is killed when it goes past its limits. It has this process's heap limit. */
export class Child {
  /** Why it ended. */
  readonly ended: Promise<string>;
  readonly #process: ChildProcess;
  #killedFor: string | undefined;

  constructor(limits: ProcessLimits, flags: string[]) {
    this.#process = fork(join(PACKAGE_ROOT, "dist", "query-process.js"), flags, {
      execArgv: process.execArgv.filter((flag) => !flag.startsWith("--inspect")),
      serialization: "advanced",
      stdio: ["ignore", "inherit", "inherit", "ipc"],
    });
    const watch = this.#watch(limits);
    this.ended = new Promise<string>((resolve) => {
      this.#process.on("error", ({ message }) => resolve(`the query process failed (${message})`));
      // V8 aborts when the heap is full.
      this.#process.on("exit", (code, signal) =>
        resolve(
          this.#killedFor ?? (signal === "SIGABRT" ? OUT_OF_MEMORY : `the query process ended (${signal ?? code})`),
        ),
      );
    }).finally(() => clearInterval(watch));
  }

  /** A message to a process that has ended is lost, and the next one is told all that it needs. */
  tell(message: ToQueryProcess): void {
    this.#process.send(message, () => {});
  }

  /** Gives the function that stops listening. */
  on<Type extends FromQueryProcess["type"]>(type: Type, listener: (message: ChildMessage<Type>) => void): () => void {
    const filtered = (message: FromQueryProcess): void => {
      if (message.type === type) listener(message as ChildMessage<Type>);
    };
    this.#process.on("message", filtered);
    return () => this.#process.off("message", filtered);
  }

  /** Undefined if the process ends first. */
  next<Type extends FromQueryProcess["type"]>(type: Type): Promise<ChildMessage<Type> | undefined> {
    return new Promise((resolve) => {
      const off = this.on(type, (message) => {
        off();
        resolve(message);
      });
      void this.ended.then(() => resolve(undefined));
    });
  }

  kill(cause: string): void {
    this.#killedFor ??= cause;
    this.#process.kill("SIGKILL");
  }

  // Pings are counted and not timed, so that a machine which wakes from sleep does not take that for a slow question.
  #watch({ seconds, residentBytes }: ProcessLimits): NodeJS.Timeout {
    let unanswered = 0;
    this.on("pong", () => {
      unanswered = 0;
    });
    return setInterval(async () => {
      this.tell({ type: "ping", residentBytes: process.memoryUsage.rss() });
      if (unanswered++ >= seconds) this.kill(`a question took more than ${seconds} seconds`);
      else if ((await residentBytesOf(this.#process)) > residentBytes) this.kill(OUT_OF_MEMORY);
    }, 1000);
  }
}
