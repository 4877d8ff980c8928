// Runs the trials of dead letters, and prints what the checks found. See ../README.md.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { groupBy } from "../../lib/collections";
import { VERDICTS } from "../../lib/store/dead-letters/store";
import { checkTrial } from "./check";
import { CONSUMERS } from "./consumers";
import { chooseFirstFault, FAULTS } from "./faults";
import { recordTrial } from "./record";
import { mayHaveLostSpans, Trial, type TrialResult } from "./trial";

interface TrialOptions {
  deadLetters: true | string[];
  seed: number;
  orders: number;
  kills: number;
  control?: true;
  record?: true;
  transactionSpans?: true;
  directory: string;
  build: boolean;
}

export const addTrialOptions = (command: Command): Command =>
  command
    .option(
      "--dead-letters [consumers...]",
      "check verdicts and replays against a database, with all or some consumers",
    )
    .option("--seed <number>", "chooses the faults and the kills of --dead-letters", Number, 1)
    .option("--orders <count>", "how many orders each consumer gets", Number, 3200)
    .option("--kills <count>", "how often each program is killed in each phase", Number, 2)
    .option("--transaction-spans", "turn on the Java agent's spans of connections, commits and rollbacks")
    .option("--control", "override the verdicts and delete some bookings, so that every check must fail");

const printRow = (name: string, value: unknown): void => console.log(`  ${name.padEnd(60)}${value}`);

const formatSafeShare = (letters: { verdict: string }[]): string => {
  const safe = letters.filter(({ verdict }) => verdict === "safe").length;
  return `${safe} of ${letters.length}${letters.length ? ` (${((100 * safe) / letters.length).toFixed(1)}%)` : ""}`;
};

/** Returns whether every check passed. */
function printResult(result: TrialResult, seed: number): boolean {
  const { duplicates, wronglySafe, wronglyDone, lost, trulySafe } = checkTrial(result);
  printRow("Orders", result.orders.length);
  printRow("Kills", result.kills.length);
  printRow("Dead letters", result.judged.length);
  for (const wanted of VERDICTS)
    printRow(`  ${wanted}`, result.judged.filter(({ verdict }) => verdict === wanted).length);
  printRow("Replayed", result.replayed.length);
  printRow("Truly safe, and judged safe", formatSafeShare(trulySafe));
  const undisturbed = trulySafe.filter(({ order }) => !mayHaveLostSpans(order, result));
  printRow("  away from any kill of Goodput or the worker", formatSafeShare(undisturbed));
  const byFault = groupBy(undisturbed, ({ order }) => chooseFirstFault(seed, order));
  for (const fault of FAULTS)
    if (byFault.has(fault)) printRow(`    ${fault}`, formatSafeShare(byFault.get(fault) ?? []));
  printRow("Duplicates from the worker's own retry", duplicates.retry.length);
  printRow("Duplicates from the broker's redelivery", duplicates.redelivery.length);
  const checks = Object.entries({
    "Duplicates from a replay": duplicates.replay,
    "Duplicates that nothing explains": duplicates.unexplained,
    "Judged safe, but already booked": wronglySafe,
    "Judged done, but not booked": wronglyDone,
    Lost: lost,
  });
  for (const [name, orders] of checks)
    printRow(name, orders.length ? `${orders.length}, FAILED: orders ${orders.slice(0, 8).join(", ")}` : 0);
  return checks.every(([, orders]) => orders.length === 0);
}

/** Returns whether every check passed. */
export async function proveVerdicts(command: Command): Promise<boolean> {
  const options = command.opts<TrialOptions>();
  const { deadLetters, seed, orders, kills, control = false, transactionSpans = false } = options;
  if (![seed, orders, kills].every((number) => Number.isInteger(number) && number >= 0))
    command.error("--seed, --orders and --kills take whole numbers.");
  const names = CONSUMERS.map(({ name }) => name);
  const wanted = deadLetters === true ? names : deadLetters;
  for (const name of wanted)
    if (!names.includes(name)) command.error(`There is no consumer "${name}". Choose from ${names.join(", ")}.`);

  let passed = true;
  for (const consumer of CONSUMERS.filter(({ name }) => wanted.includes(name))) {
    if (options.build) await consumer.build();
    const directory = join(options.directory, "dead-letters", `${consumer.name}-${seed}`);
    const result = await new Trial(consumer, { seed, orders, kills, control, transactionSpans, directory }).run();
    writeFileSync(join(directory, "result.json"), JSON.stringify(result));
    if (options.record)
      await recordTrial(`${consumer.name}${transactionSpans ? "-transactions" : ""}`, result, seed, directory);
    console.log(`\n${consumer.name}, seed ${seed}`);
    passed = printResult(result, seed) && passed;
  }
  return passed;
}
