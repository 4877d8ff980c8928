// Keeps the recordings of injections and healthy runs, each beside its truth.

import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Recording } from "../harness/run";
import type { Truth } from "../harness/truth";
import type { Injection } from "./injection";

export interface TimedTruth extends Truth, Pick<Recording, "visits" | "retriedAt"> {
  /** A healthy run has none. */
  injection?: Injection;
}

const TRUTH_SUFFIX = ".truth.json";

export function saveRecording(directory: string, name: string, spans: Buffer, truth: TimedTruth): void {
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, `${name}.pb.gz`), spans);
  writeFileSync(join(directory, name + TRUTH_SUFFIX), `${JSON.stringify(truth)}\n`);
}

export const listRecordings = (directory: string): string[] =>
  (existsSync(directory) ? readdirSync(directory) : [])
    .filter((file) => file.endsWith(TRUTH_SUFFIX))
    .map((file) => file.slice(0, -TRUTH_SUFFIX.length))
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }));

export const readTruth = (directory: string, name: string): TimedTruth =>
  JSON.parse(readFileSync(join(directory, name + TRUTH_SUFFIX), "utf8"));

export function findEventTime({ events }: Truth, name: "start" | "onset" | "end"): number {
  const event = events.find((each) => each.name === name);
  if (!event) throw new Error(`The truth has no event "${name}".`);
  return event.at;
}
