import { type ChildProcess, fork } from "node:child_process";
import { readFile } from "node:fs/promises";
import { totalmem } from "node:os";
import { join } from "node:path";
import { getHeapStatistics } from "node:v8";
import { PACKAGE_ROOT } from "../../lib/package-root";
import type { FromQueryProcess, ToQueryProcess } from "./messages";

export interface ProcessLimits {
  /** How long the process may go without answering a ping. */
  seconds: number;
  /** Sums and database rows lie outside the heap, so the heap limit alone does not bound the process's memory. */
  residentBytes: number;
}

export const LIMITS: ProcessLimits = {
  seconds: 60,
  residentBytes: Math.min(
    Math.max(2 ** 30, 2 * getHeapStatistics().heap_size_limit),
    0.75 * Math.min(totalmem(), process.constrainedMemory() || Infinity),
  ),
};

const OUT_OF_MEMORY = "a query needed more memory than it may have";

/** Only Linux reports another process's memory in this way. On other systems the result is 0. */
async function readResidentBytes({ pid }: ChildProcess): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, "utf8").catch(() => "");
  return 1024 * Number(/VmRSS:\s*(\d+)/.exec(status)?.[1] ?? 0);
}

type ChildMessage<Type> = Extract<FromQueryProcess, { type: Type }>;

/**
 * One run of the query process, which is killed if it exceeds its limits. It inherits the heap limit of this process.
 */
export class Child {
  /** Resolves with the reason when the process ends. */
  readonly ended: Promise<string>;
  readonly #process: ChildProcess;
  #killCause: string | undefined;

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
          this.#killCause ?? (signal === "SIGABRT" ? OUT_OF_MEMORY : `the query process ended (${signal ?? code})`),
        ),
      );
    }).finally(() => clearInterval(watch));
  }

  /**
   * A message to a process that has ended is lost. That is harmless, because the next process is sent all that it
   * needs.
   */
  send(message: ToQueryProcess): void {
    this.#process.send(message, () => {});
  }

  /** Returns a function that removes the listener. */
  on<Type extends FromQueryProcess["type"]>(type: Type, listener: (message: ChildMessage<Type>) => void): () => void {
    const filtered = (message: FromQueryProcess): void => {
      if (message.type === type) listener(message as ChildMessage<Type>);
    };
    this.#process.on("message", filtered);
    return () => this.#process.off("message", filtered);
  }

  /** Waits for the next message of this type. Resolves with undefined if the process ends first. */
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
    this.#killCause ??= cause;
    this.#process.kill("SIGKILL");
  }

  // Unanswered pings are counted and not timed, so that a machine's sleep is not mistaken for a slow query.
  #watch({ seconds, residentBytes }: ProcessLimits): NodeJS.Timeout {
    let unanswered = 0;
    this.on("pong", () => {
      unanswered = 0;
    });
    return setInterval(async () => {
      this.send({ type: "ping", residentBytes: process.memoryUsage.rss() });
      if (unanswered++ >= seconds) this.kill(`a query took more than ${seconds} seconds`);
      else if ((await readResidentBytes(this.#process)) > residentBytes) this.kill(OUT_OF_MEMORY);
    }, 1000);
  }
}
