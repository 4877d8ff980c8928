// Makes one recording. Each has a process of its own, so that one run's start-up never holds up another run's users.

import { join } from "node:path";
import { exitOnSignals } from "../harness/programs";
import { Run } from "../harness/run";
import { BUILD } from "../harness/system";
import { findSystem } from "../systems";
import type { Injection } from "./injection";
import { saveRecording } from "./recordings";
import { makeHealthyScenario, makeInjectionScenario } from "./scenarios";

export type RecordingTask = { system: string; directory: string; name: string } & (
  | { injection: Injection }
  | { injection?: undefined; minutes: number }
);

exitOnSignals();
// The channel to the parent closes when the parent ends, and the services must not outlive it.
process.once("disconnect", () => process.exit(1));

const task = JSON.parse(process.argv[2] as string) as RecordingTask;
const { application } = findSystem(task.system);
const onWarm = (): void => void process.send?.("warm");
const scenario = task.injection
  ? makeInjectionScenario(application, task.injection, onWarm)
  : makeHealthyScenario(application, task.minutes, onWarm);
const { spans, truth, ...timed } = await Run.record(scenario, join(BUILD, task.system));
saveRecording(task.directory, task.name, spans, { injection: task.injection, ...truth, ...timed });
process.exit(0);
