// Records injections and healthy runs, several at once.

import { fork } from "node:child_process";
import { once } from "node:events";
import { buildSystem } from "../harness/system";
import { findSystem } from "../systems";
import { checkRecording } from "./effect";
import { chooseInjection } from "./injection";
import type { RecordingTask } from "./record-process";
import { readTruth } from "./recordings";

export const HEALTHY_SYSTEMS = ["java-3-agent", "java-4-micrometer", "python", "node", "go"];

export const planInjections = (seeds: number[], directory: string): RecordingTask[] =>
  seeds
    .map(chooseInjection)
    .map((injection) => ({ system: injection.system, directory, name: String(injection.seed), injection }));

export const planHealthyRuns = (systems: string[], minutes: number, directory: string): RecordingTask[] =>
  systems.map((system) => ({ system, directory, name: system, minutes }));

function reportRecording({ directory, name }: RecordingTask, status: unknown): boolean {
  if (status !== 0) {
    console.log(`${name}: the recording failed`);
    return false;
  }
  const truth = readTruth(directory, name);
  const { text, isSound } = checkRecording(truth);
  console.log(`${name}: ${truth.about}\n    ${text}${isSound ? "" : "; NOT SOUND, so record it again"}`);
  return isSound;
}

/** Start-ups take the most processor time, so only one run starts at a time. Returns whether every run is sound. */
export async function recordAll(tasks: RecordingTask[], jobs: number, isBuilt: boolean): Promise<boolean> {
  if (!isBuilt) for (const name of new Set(tasks.map(({ system }) => system))) await buildSystem(findSystem(name));
  const running = new Set<Promise<unknown>>();
  let areSound = true;
  for (const task of tasks) {
    if (running.size >= jobs) await Promise.race(running);
    const child = fork(new URL("record-process.ts", import.meta.url), [JSON.stringify(task)]);
    const ended: Promise<unknown> = once(child, "exit").then(([status]) => {
      running.delete(ended);
      if (!reportRecording(task, status)) areSound = false;
    });
    running.add(ended);
    await Promise.race([once(child, "message"), ended]);
  }
  await Promise.all(running);
  return areSound;
}
