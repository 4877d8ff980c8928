import { text } from "node:stream/consumers";
import { table } from "../lib/text/terminal";
import { openToChange, openToRead, type StoreFlags } from "./destination";

export async function accessCommand(
  kind: "user" | "token",
  verb: "list" | "add" | "remove",
  name: string | undefined,
  flags: StoreFlags & { role?: string; passwordStdin?: boolean },
): Promise<void> {
  const chosen = flags.passwordStdin ? (await text(process.stdin)).replace(/\r?\n$/, "") : undefined;
  const { ask, close } = await (verb === "list" ? openToRead : openToChange)(flags);
  try {
    if (verb === "list") {
      const all = (await ask("credentials", {}))[`${kind}s`];
      console.log(
        table(
          [
            ["Name", "Role", "Since"],
            ...all.map((each) => [each.name, each.role, new Date(each.at).toISOString().slice(0, 10)]),
          ],
          [0, 1, 2],
        ),
      );
    } else if (verb === "remove") {
      await ask("revoke", { kind, name });
      console.error("Removed.");
    } else {
      const made =
        kind === "user"
          ? await ask("putUser", { name, role: flags.role, password: chosen })
          : await ask("addToken", { name, role: flags.role });
      console.error(
        `Added, as ${made.role}.${chosen ? "" : ` Its ${kind === "user" ? "password" : "token"} is shown only now:`}`,
      );
      if (!chosen) console.log("token" in made ? made.token : made.password);
    }
  } finally {
    await close();
  }
}
