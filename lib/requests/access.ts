import { z } from "zod";
import { addToken, putUser } from "../access/credentials";
import { PEOPLE_ROLES, TOKEN_ROLES } from "../access/person";
import { BadRequestError, choiceSchema, freeTextSchema } from "../queries/core/parameters";
import { bodySchema, defineRequest, requireFound } from "./request";

const name = freeTextSchema(200).min(1, "give a name");

/** Only a command that can open the store may make these requests. */
export const ACCESS_REQUESTS = {
  credentials: defineRequest("GET /api/access", "Users and tokens", z.object({}), async ({ store }) => ({
    users: (await store.users.list()).map(({ name, role, updatedAt }) => ({ name, role, at: updatedAt })),
    tokens: (await store.tokens.list()).map(({ name, role, createdAt }) => ({ name, role, at: createdAt })),
  })),
  putUser: defineRequest(
    "POST /api/access/users",
    "Add a user, or change one",
    bodySchema({
      name,
      role: choiceSchema(PEOPLE_ROLES).optional(),
      password: z.string().min(12, "it must be at least 12 characters").max(1000).optional(),
    }),
    async ({ store }, input, now) => {
      const role = input.role ?? (await store.users.find(input.name.toLowerCase()))?.role ?? "viewer";
      return { role, password: await putUser(store, { name: input.name, role }, now, input.password) };
    },
  ),
  addToken: defineRequest(
    "POST /api/access/tokens",
    "Add a token",
    bodySchema({ name, role: choiceSchema(TOKEN_ROLES).default("ingest") }),
    async ({ store }, input, now) => {
      if ((await store.tokens.list()).some((token) => token.name === input.name))
        throw new BadRequestError("a token has that name: remove it, or choose another");
      return { role: input.role, token: await addToken(store, input, now) };
    },
  ),
  revoke: defineRequest(
    "POST /api/access/removals",
    "Remove a user or a token",
    bodySchema({ kind: choiceSchema(["user", "token"] as const), name }),
    async ({ store }, input) => {
      if (input.kind === "user") {
        const user = await store.users.find(input.name.toLowerCase());
        await store.users.remove(requireFound(user, `user ${input.name}`).name);
      } else {
        const token = (await store.tokens.list()).find((each) => each.name === input.name);
        await store.tokens.remove(requireFound(token, `token ${input.name}`).secretHash);
      }
      return { status: "removed" };
    },
  ),
};
