// Declares the `report` and `check` commands.
import { type Command, InvalidArgumentError } from "commander";
import { MEASURE_NAMES } from "../lib/config/alert-names";
import { DIMENSIONS } from "../lib/ledger/dimensions";
import { configOption, databaseOption, dataOption, option } from "./options";

const toKebabCase = (name: string): string => name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

function parseLimit(text: string): number {
  if (!/^\d*\.?\d+%?$/.test(text))
    throw new InvalidArgumentError("A limit is a number such as 1.2, or a percentage such as 5%.");
  return Number.parseFloat(text) / (text.endsWith("%") ? 100 : 1);
}

function withSelectionOptions(command: Command): Command {
  command
    .argument(
      "[file...]",
      "OTLP, Jaeger, Zipkin, Tempo, Python's console exporter or ClickHouse rows, gzipped or not; - for standard input. With none, the data directory",
    )
    .addOption(option("--json", "print JSON"))
    .addOption(option("--from <time>", "epoch milliseconds, RFC 3339, or the likes of now-15m"))
    .addOption(option("--to <time>", "the same"));
  for (const name of DIMENSIONS) command.addOption(option(`--${name} <value>`, `only operations of this ${name}`));
  return command
    .addOption(option("--layer <layer>", "only this layer, written as shop>payments"))
    .addOption(dataOption())
    .addOption(databaseOption())
    .addOption(configOption());
}

export function addReportCommands(program: Command): void {
  withSelectionOptions(program.command("report"))
    .description("print an account of trace files, keeping nothing, or write a postmortem")
    .addOption(option("--format <format>", "by default, as --out ends").choices(["text", "markdown", "html", "json"]))
    .addOption(option("--out <file>", "write it here"))
    .action(async (files, flags) => (await import("./report")).reportCommand(files, flags));

  const check = withSelectionOptions(program.command("check"))
    .description("fail a load test or a CI job that is past a limit")
    .addOption(option("--fail-on <kinds>", "findings, between commas, or any").argParser((kinds) => kinds.split(",")))
    .addHelpText(
      "after",
      `\nLimits are --max-MEASURE N and --min-MEASURE N, where MEASURE is one of:\n  ${MEASURE_NAMES.map(toKebabCase).join(", ")}`,
    )
    .action(async (files, flags) => (await import("./check")).checkCommand(files, flags));
  for (const name of MEASURE_NAMES)
    for (const side of ["max", "min"])
      check.addOption(
        option(`--${side}-${toKebabCase(name)} <limit>`, "")
          .argParser(parseLimit)
          .hideHelp(),
      );
}
