#!/usr/bin/env node
import { Argument, Command, CommanderError } from "commander";
import { SCENARIOS } from "../demo/scenarios";
import { UserError } from "../lib/errors";
import { BadRequestError } from "../lib/queries/core/parameters";
import { description, version } from "../package.json";
import { addAccessCommands } from "./access-commands";
import { addDlqCommands } from "./dlq-commands";
import { addExamples } from "./help";
import { addOperatingCommands } from "./operating-commands";
import {
  configOption,
  databaseOption,
  dataOption,
  option,
  partitionsOption,
  roleOption,
  withListeningOptions,
  withTlsOptions,
} from "./options";
import { addReportCommands } from "./report-commands";

const program = new Command("goodput").description(description).version(version).exitOverride();

// A command's code is loaded only when the command runs, so that start-up does not pay for the other commands.
withTlsOptions(
  withListeningOptions(
    program.command("serve").addOption(dataOption()).addOption(databaseOption()).addOption(configOption()),
  ),
)
  .addOption(roleOption())
  .addOption(partitionsOption())
  .description("run the collector and the dashboard (the default)")
  .action(async (options) => (await import("./serve")).serveCommand(options));

withListeningOptions(program.command("demo"))
  .description("the same, with a live incident to watch")
  .addArgument(new Argument("[scenario]").choices(Object.keys(SCENARIOS)).default("layered"))
  // This flag ignores GOODPUT_DATA, so that a forgotten variable cannot put the demo's orders into a real store.
  .option("--data <dir>", "keep the data here, rather than throwing it away")
  .addOption(configOption())
  .action(async (scenario, options) => (await import("./demo")).demoCommand(scenario, options));

program
  .command("import")
  .description("add trace files and dead-letter exports to a data directory, whether or not a server holds it")
  .argument("<file...>", "gzipped or not; - for standard input")
  .addOption(option("--queue <name>", "the queue that any dead letters in them came from"))
  .addOption(dataOption())
  .addOption(databaseOption())
  .addOption(configOption())
  .action(async (files, options) => (await import("./import")).importCommand(files, options));

addReportCommands(program);

addDlqCommands(program.command("dlq").description("audit dead letters, and replay those that are safe"));

addAccessCommands(program);
addOperatingCommands(program);
addExamples(program);

try {
  // `serve` is the default command. Commander's own default would take a mistyped command for an argument of `serve`,
  // and would not suggest the right name.
  const [first = "--"] = process.argv.slice(2);
  const serving = first.startsWith("-") && !["-h", "--help", "-V", "--version"].includes(first);
  await program.parseAsync([...(serving ? ["serve"] : []), ...process.argv.slice(2)], { from: "user" });
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && 2;
  else {
    console.error("goodput:", error instanceof UserError ? error.message : error);
    process.exitCode = error instanceof BadRequestError ? 2 : 1;
  }
}
// Flush the output and exit. Otherwise, threads and servers left by a failed start would keep the process alive.
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
