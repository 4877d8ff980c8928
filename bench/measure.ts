// What the suites share: their options, and ways to measure time, memory, CPU and disk.
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { sum } from "../lib/collections";
import { formatCount } from "../lib/format";
import { Product } from "../test/support/product";

export interface BenchOptions {
  spans: number;
  seed: number;
  /** Another OTLP/HTTP traces endpoint, which is sent the same bytes. */
  url: string | undefined;
  /** The cases to run. An empty list means all of them. */
  only: string[];
}

export async function timeInMs(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export const perSecond = (count: number, ms: number): string =>
  formatCount(Number(((1000 * count) / ms).toPrecision(3)));

export const percentile = (values: number[], share: number): number =>
  Math.round(values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] as number);

export const directoryBytes = (directory: string): number =>
  sum(readdirSync(directory).map((name) => statSync(join(directory, name)).size));

/** Reads `/proc/PID/stat` for a process and its children. `fields` starts at the third field of that file. */
const readProcessFamily = (pid: number | undefined): { pid: string; fields: number[] }[] =>
  readdirSync("/proc").flatMap((name) => {
    try {
      const fields = readFileSync(`/proc/${Number(name)}/stat`, "utf8")
        .replace(/^.*\) /s, "")
        .split(" ")
        .map(Number);
      return Number(name) === pid || fields[1] === pid ? { pid: name, fields } : [];
    } catch {
      return [];
    }
  });

/**
 * Adds up the peak memory of the server and its children. A page that they share is counted once for each process.
 * Returns undefined except on Linux.
 */
export function peakMegabytes({ child }: Pick<Product, "child">): number | undefined {
  if (process.platform !== "linux") return undefined;
  const peaks = readProcessFamily(child?.pid).map(({ pid }) =>
    /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8")),
  );
  return Math.round(sum(peaks.map((peak) => Number(peak?.[1]))) / 1024);
}

const MICROS_PER_TICK = 10_000;

/** Returns the CPU time of a process and its children, including children that have ended. It works only on Linux. */
export const readCpuMicros = (pid: number | undefined): number =>
  MICROS_PER_TICK * sum(readProcessFamily(pid).flatMap(({ fields }) => fields.slice(11, 15)));

export async function withProduct<T>(work: (product: Product) => Promise<T>, command?: string[]): Promise<T> {
  const product = await new Product().start({}, command);
  return work(product).finally(() => product.stop());
}

/**
 * Waits for the server to catch up, and throws unless it counted every span exactly once. A figure is valid only then.
 */
export async function expectSpans(product: Product, expected: number, pollMs = 100): Promise<void> {
  const { spans, setAside } = await product.settled(pollMs);
  if (spans !== expected || setAside > 0)
    throw new Error(`counted ${spans} spans and set ${setAside} aside, but ${expected} were sent`);
}
