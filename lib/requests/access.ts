import { z } from "zod";
import { addToken, putUser, TOKENS, USERS } from "../access/credentials";
import { PEOPLE_ROLES, TOKEN_ROLES } from "../access/person";
import { BadQuestionError, choiceSchema, prose } from "../queries/core/parameters";
import { body, found, request } from "./request";

const name = prose(200).min(1, "give a name");

/** Only a command that can open the store may ask these. */
export const ACCESS_REQUESTS = {
  credentials: request("GET /api/access", "Users and tokens", z.object({}), async ({ store: { records } }) => ({
    users: (await USERS.list(records)).map(({ id, role, at }) => ({ name: id, role, at })),
    tokens: (await TOKENS.list(records)).map(({ id: _, ...token }) => token),
  })),
  putUser: request(
    "POST /api/access/users",
    "Add a user, or change one",
    body({
      name,
      role: choiceSchema(PEOPLE_ROLES).optional(),
      password: z.string().min(12, "it must be at least 12 characters").max(1000).optional(),
    }),
    async ({ store: { records } }, input, now) => {
      const role = input.role ?? (await USERS.get(records, input.name.toLowerCase()))?.role ?? "viewer";
      return { role, password: await putUser(records, { name: input.name, role }, now, input.password) };
    },
  ),
  addToken: request(
    "POST /api/access/tokens",
    "Add a token",
    body({ name, role: choiceSchema(TOKEN_ROLES).default("ingest") }),
    async ({ store: { records } }, input, now) => {
      if ((await TOKENS.list(records)).some((token) => token.name === input.name))
        throw new BadQuestionError("a token has that name: remove it, or choose another");
      return { role: input.role, token: await addToken(records, input, now) };
    },
  ),
  revoke: request(
    "POST /api/access/removals",
    "Remove a user or a token",
    body({ kind: choiceSchema(["user", "token"] as const), name }),
    async ({ store: { records } }, input) => {
      const held =
        input.kind === "user"
          ? await USERS.get(records, input.name.toLowerCase())
          : (await TOKENS.list(records)).find((token) => token.name === input.name);
      await records.commit([
        (input.kind === "user" ? USERS : TOKENS).drop(found(held, `${input.kind} ${input.name}`).id),
      ]);
      return { status: "removed" };
    },
  ),
};
