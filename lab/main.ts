// Builds and runs the lab, and prints the truth beside Goodput's answer. See README.md.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { PACKAGE_ROOT } from "../lib/package-root";
import { run } from "../test/support/product";
import { checkCollector } from "./collector/checks";
import { addTrialOptions, proveVerdicts } from "./dead-letters/command";
import { addDiagnosisOptions, type DiagnosisOptions, measureDiagnosis } from "./diagnosis/command";
import { compareWithTruth } from "./harness/compare";
import { exitOnSignals } from "./harness/programs";
import { Run } from "./harness/run";
import { BUILD, buildSystem, type System } from "./harness/system";
import type { Truth } from "./harness/truth";
import { SYSTEMS } from "./systems";

const FIXTURES = join(PACKAGE_ROOT, "test", "fixtures", "lab");

const command = new Command("npm run lab --")
  .argument("[name...]", "a system, or SYSTEM/SCENARIO; none means all")
  .option("--record", "keep the spans and the truth as test fixtures")
  .option("--to <url>", "also send the spans to the OTLP/HTTP address of a running Goodput")
  .option("--collector", "run a real OpenTelemetry Collector in front of Goodput and behind it")
  .option("--list", "list the scenarios");
addTrialOptions(addDiagnosisOptions(command)).parse();
const options = command.opts<
  { record?: true; to?: string; list?: true; collector?: true; deadLetters?: unknown } & DiagnosisOptions
>();

const isNamed = (word: string, system: System, scenario: string): boolean =>
  word === system.name || word === `${system.name}/${scenario}`;

/** Returns whether every figure agrees. */
async function printComparison(file: string, truth: Truth): Promise<boolean> {
  const { stdout, stderr, status } = await run(["report", file, "--json"]);
  if (status !== 0) throw new Error(stderr);
  const figures = compareWithTruth(truth, JSON.parse(stdout).summary);
  const printRow = (...cells: unknown[]): void => console.log(cells.map((cell) => String(cell).padStart(15)).join(""));
  printRow("", "truth", "Goodput");
  for (const { name, truth, counted, agrees } of figures) printRow(name, truth, counted, agrees ? "" : "differs");
  if (truth.limit) console.log(`Limit: ${truth.limit}`);
  return figures.every(({ agrees }) => agrees);
}

for (const word of command.args)
  if (!SYSTEMS.some((system) => Object.keys(system.scenarios).some((name) => isNamed(word, system, name))))
    command.error(`There is no system or scenario "${word}". Use --list to see them.`);

async function playScenarios(): Promise<void> {
  for (const system of SYSTEMS) {
    const chosen = Object.entries(system.scenarios).filter(
      ([name]) => command.args.length === 0 || command.args.some((word) => isNamed(word, system, name)),
    );
    const built = join(BUILD, system.name);
    if (chosen.length > 0 && !options.list) await buildSystem(system);
    for (const [name, scenario] of chosen) {
      console.log(`\n${system.name}/${name}: ${scenario.about}`);
      if (options.list) continue;
      const { spans, truth } = await Run.record(scenario, built, options.to);
      const directory = options.record ? join(FIXTURES, system.name) : join(BUILD, "recordings", system.name);
      mkdirSync(directory, { recursive: true });
      writeFileSync(join(directory, `${name}.pb.gz`), spans);
      writeFileSync(join(directory, `${name}.truth.json`), `${JSON.stringify(truth, null, 2)}\n`);
      const agrees = await printComparison(join(directory, `${name}.pb.gz`), truth);
      if (!agrees && !truth.limit) process.exitCode = 1;
    }
  }
}

exitOnSignals();
if (options.deadLetters) process.exitCode = (await proveVerdicts(command)) ? 0 : 1;
else if (options.collector) process.exitCode = (await checkCollector(options.record ?? false)) ? 0 : 1;
else if (!(options.inject || options.healthy || options.score)) await playScenarios();
else if (!(await measureDiagnosis(command))) process.exitCode = 1;
