// Declares the commands that maintain a store: rebuild, retention, backup, restore, move and doctor.
import type { Command } from "commander";
import {
  actorOption,
  configOption,
  databaseOption,
  dataOption,
  option,
  partitionsOption,
  withListeningOptions,
  withTlsOptions,
} from "./options";

export function addOperatingCommands(program: Command): void {
  const addCommand = (name: string, description: string, database = databaseOption()): Command =>
    program.command(name).description(description).addOption(dataOption()).addOption(database);

  addCommand("rebuild", "count every stored span again, under a changed configuration")
    .addOption(configOption())
    .action(async (flags) => (await import("./rebuild")).rebuildCommand(flags));

  const retention = program.command("retention").description("show what is kept, and let a large removal go ahead");
  const addRetentionCommand = (name: string, description: string, isDefault = false): Command =>
    retention.command(name, { isDefault }).description(description).addOption(dataOption()).addOption(databaseOption());
  addRetentionCommand("show", "the store's size, its retention and any removal that waits (the default)", true)
    .addOption(option("--json", "print JSON"))
    .action(async (flags) => (await import("./retention")).retentionCommand(flags));
  addRetentionCommand("go-ahead", "let retention remove what it is holding back")
    .addOption(actorOption())
    .action(async (flags) => (await import("./retention")).goAheadCommand(flags));

  addCommand("backup", "copy the store into a new directory, while it runs")
    .argument("<directory>")
    .action(async (into, flags) => (await import("./backup")).backupCommand(into, flags));

  addCommand("restore", "fill an empty directory or database from a backup")
    .argument("<directory>")
    .addOption(partitionsOption())
    .action(async (from, flags) => (await import("./backup")).restoreCommand(from, flags));

  addCommand(
    "move",
    "copy a data directory into an empty PostgreSQL database, and check the totals",
    databaseOption().makeOptionMandatory(),
  )
    .addOption(partitionsOption())
    .action(async (flags) => (await import("./move")).moveCommand(flags));

  withTlsOptions(withListeningOptions(addCommand("doctor", "check the configuration, ports, disk, data and brokers")))
    .addOption(configOption())
    .action(async (flags) => (await import("./doctor")).doctorCommand(flags));
}
