import { Argument, type Command, Option } from "commander";
import { PLACES, STATUSES, VERDICTS } from "../lib/store/dead-letters/store";
import type { Flags } from "./dlq";
import { actorOption, configOption, databaseOption, dataOption, option } from "./options";

type Handlers = typeof import("./dlq").HANDLERS;

/**
 * These options are not read from environment variables. A variable that was left set would silently change what an
 * action covers.
 */
const addFilterOptions = (command: Command): Command =>
  command
    .option("--queue <name>", "only this dead-letter queue")
    .option("--cause <id>", "only this cause, by the id that the summary shows")
    .addOption(new Option("--verdict <verdict>", "only this verdict").choices(VERDICTS))
    .addOption(new Option("--status <status>", "closed ones too, or only some open ones").choices([...STATUSES, "any"]))
    .addOption(new Option("--place <place>", "by where the original is").choices(PLACES))
    .option("--owner <name>", "only this person's")
    .option("--replay <id>", "only those that this replay sent and has not seen done")
    .option("--message-id <id>", "only this message");

const addChoiceOptions = (command: Command): Command =>
  addFilterOptions(command.argument("[id...]", "dead letters; or give a filter")).option(
    "--all",
    "every open dead letter",
  );

const addActorOptions = (command: Command): Command =>
  command.addOption(actorOption()).option("--note <text>", "why, for the audit trail");

export function addDlqCommands(dlq: Command): void {
  const command = (
    name: string,
    description: string,
    handler: keyof Handlers = name as keyof Handlers,
    isDefault = false,
  ): Command =>
    dlq
      .command(name, { isDefault })
      .description(description)
      .addOption(dataOption())
      .addOption(databaseOption())
      .addOption(configOption())
      .addOption(option("--json", "print JSON"))
      .action(async function (this: Command) {
        await (await import("./dlq")).dlqCommand(handler, { ...this.opts<Flags>(), verb: name, args: this.args });
      });

  command("summary", "depth, clocks and causes (the default)", "summary", true).option(
    "--queue <name>",
    "only this dead-letter queue",
  );
  addFilterOptions(command("list", "dead letters, oldest first"))
    .option("--limit <count>", "how many")
    .option("--cursor <next>", "go on from an earlier page");
  command("show", "one dead letter, with the evidence for its verdict").argument("<id>");
  command("trail", "who did what, newest first, or the messages of one entry")
    .argument("[entry]")
    .option("--queue <name>", "only this dead-letter queue")
    .option("--by <name>", "only this person's actions")
    .option("--limit <count>", "how many")
    .option("--cursor <next>", "go on from an earlier page");
  addFilterOptions(command("export", "write the audit to standard output"))
    .addOption(option("--format <format>", "what to write").choices(["csv", "markdown"]).default("csv"))
    .addOption(option("--part <part>", "which table, for CSV").choices(["messages", "trail"]).default("messages"))
    .option("--by <name>", "in the trail, only this person's actions");

  const actions = {
    claim: "take on those that nobody has",
    release: "leave them unclaimed again",
    note: "add --note to their trail",
    resolve: "close them as dealt with",
    discard: "close them as not to be done; --note gives the reason",
    reopen: "open closed ones again",
  };
  for (const [name, description] of Object.entries(actions))
    addActorOptions(addChoiceOptions(command(name, description, "act")));
  addActorOptions(addChoiceOptions(command("assign", "give them to someone", "act"))).requiredOption(
    "--to <name>",
    "the new owner",
  );
  addActorOptions(command("fixed", "mark a cause fixed"))
    .argument("<cause>", "its id")
    .option("--undo", "take the mark back");
  addActorOptions(command("custody", "take a queue's messages into custody, or return them"))
    .addArgument(new Argument("<action>").choices(["take", "return"]))
    .argument("<queue>")
    .option("--replay <id>", "with return: only those that this replay sent and has not seen done");

  addActorOptions(addChoiceOptions(command("plan", "freeze a replay of the safe ones; nothing is sent yet")))
    .option("--override <reason>", "include those that are not safe")
    .option("--unwatched", "with --override: do not wait for the ledger to see them");
  command("replays", "all replays, newest first, or one in full")
    .argument("[replay]")
    .option("--queue <name>", "only this dead-letter queue")
    .option("--limit <count>", "how many")
    .option("--cursor <next>", "go on from an earlier page");
  command("dry-run", "what a replay would send and skip now").argument("<replay>");
  for (const name of ["start", "resume"])
    addActorOptions(command(name, `${name} a replay`, "control"))
      .argument("<replay>")
      .option("--wait", "follow it until it finishes or stops");
  for (const name of ["pause", "abort"])
    addActorOptions(command(name, `${name} a replay`, "control")).argument("<replay>");
}
