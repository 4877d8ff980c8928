import { text } from "node:stream/consumers";
import { formatTable } from "../lib/text/terminal";
import { openToChange, openToRead, type StoreFlags } from "./destination";

export async function accessCommand(
  kind: "user" | "token",
  verb: "list" | "add" | "remove",
  name: string | undefined,
  flags: StoreFlags & { role?: string; passwordStdin?: boolean },
): Promise<void> {
  const password = flags.passwordStdin ? (await text(process.stdin)).replace(/\r?\n$/, "") : undefined;
  const { ask, close } = await (verb === "list" ? openToRead : openToChange)(flags);
  try {
    if (verb === "list") {
      const all = (await ask("credentials", {}))[`${kind}s`];
      console.log(
        formatTable(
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
      const added =
        kind === "user"
          ? await ask("putUser", { name, role: flags.role, password })
          : await ask("addToken", { name, role: flags.role });
      console.error(
        `Added, as ${added.role}.${password ? "" : ` Its ${kind === "user" ? "password" : "token"} is shown only now:`}`,
      );
      if (!password) console.log("token" in added ? added.token : added.password);
    }
  } finally {
    await close();
  }
}
