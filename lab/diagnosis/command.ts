// The options of the lab's command that record and score the diagnosis.

import { join } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { BUILD } from "../harness/system";
import { HEALTHY_SYSTEMS, planHealthyRuns, planInjections, recordAll } from "./record";
import { listRecordings } from "./recordings";
import { scoreHealthyRun, scoreInjections } from "./score";

export interface DiagnosisOptions {
  inject?: number[];
  healthy?: number;
  score?: true | number[] | "healthy";
  jobs: number;
  directory: string;
  build: boolean;
}

function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
  return Number(text);
}

const parseSeeds = (text: string): number[] =>
  text.split(",").flatMap((range) => {
    const match = /^(\d+)(?:-(\d+))?$/.exec(range);
    const [first, last] = [Number(match?.[1]), Number(match?.[2] ?? match?.[1])];
    if (!(first <= last)) throw new InvalidArgumentError("Give seeds such as 7, 1-24 or 3,8-10.");
    return Array.from({ length: last - first + 1 }, (_, at) => first + at);
  });

export const addDiagnosisOptions = (command: Command): Command =>
  command
    .option("--inject <seeds>", "record one random fault for each seed, such as 1-24", parseSeeds)
    .option("--healthy <minutes>", "record a long healthy run of each language, or of the named systems", parseCount)
    .option("--score [seeds]", 'score the kept recordings: all, some seeds, or "healthy"', (text) =>
      text === "healthy" ? text : parseSeeds(text),
    )
    .option("--jobs <count>", "how many recordings to make at once", parseCount, 1)
    .option("--directory <path>", "the place of the folders injections and healthy", BUILD)
    .option("--no-build", "record with the builds as they are, because another recording is using them");

/** Returns whether every target is met. */
async function scoreKept(command: Command, { score, directory }: DiagnosisOptions): Promise<boolean> {
  const [injections, healthy] = [join(directory, "injections"), join(directory, "healthy")];
  const kept = listRecordings(injections);
  const seeds = Array.isArray(score) ? score.map(String) : score === true ? kept : [];
  const isNamed = (system: string): boolean => command.args.length === 0 || command.args.includes(system);
  const systems = Array.isArray(score) ? [] : listRecordings(healthy).filter(isNamed);
  const missing = seeds.filter((seed) => !kept.includes(seed));
  if (missing.length > 0) command.error(`${injections} has no recording of ${missing.join(", ")}. Use --inject first.`);
  if (seeds.length + systems.length === 0)
    command.error(`${directory} has nothing to score. Use --inject or --healthy first.`);

  const areNamed = seeds.length === 0 || (await scoreInjections(injections, seeds));
  let quiet = 0;
  for (const system of systems) if (await scoreHealthyRun(healthy, system)) quiet++;
  if (systems.length > 0) console.log(`Healthy runs: ${quiet} of ${systems.length} with no finding and no alert.`);
  return areNamed && quiet === systems.length;
}

/** Returns whether every recording is sound and every score meets its target. */
export async function measureDiagnosis(command: Command): Promise<boolean> {
  const options = command.opts<DiagnosisOptions>();
  const { inject = [], healthy, score, jobs, directory, build } = options;
  const systems = command.args.length > 0 ? command.args : HEALTHY_SYSTEMS;
  const tasks = [
    ...(healthy ? planHealthyRuns(systems, healthy, join(directory, "healthy")) : []),
    ...planInjections(inject, join(directory, "injections")),
  ];
  const areSound = await recordAll(tasks, jobs, !build);
  return (!score || (await scoreKept(command, options))) && areSound;
}
