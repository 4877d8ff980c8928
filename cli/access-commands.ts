import { type Command, Option } from "commander";
import { PEOPLE_ROLES, TOKEN_ROLES } from "../lib/access/person";
import { databaseOption, dataOption } from "./options";

export function addAccessCommands(program: Command): void {
  for (const kind of ["user", "token"] as const) {
    const group = program
      .command(kind)
      .description(kind === "user" ? "the people who can sign in" : "bearer tokens, for senders and for the API");
    const command = (verb: "list" | "add" | "remove", description: string): Command =>
      group
        .command(verb, { isDefault: verb === "list" })
        .description(description)
        .addOption(dataOption())
        .addOption(databaseOption())
        .action(async function (this: Command) {
          await (await import("./access")).accessCommand(kind, verb, this.args[0], this.opts());
        });
    command("list", "their names and roles");
    // This --role option does not read GOODPUT_ROLE, because that variable says what a server does.
    const add = command("add", kind === "user" ? "add one, or give one a new password" : "add one, and show it once")
      .argument("<name>")
      .addOption(
        new Option("--role <role>", `by default, ${kind === "user" ? "viewer" : "ingest"}`).choices(
          kind === "user" ? PEOPLE_ROLES : TOKEN_ROLES,
        ),
      );
    if (kind === "user") add.option("--password-stdin", "read the password, rather than making one up");
    command("remove", "it stops working within seconds").argument("<name>");
  }
}
