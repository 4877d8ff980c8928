import type { Store } from "../store/store";
import { addToken, newSecret, putUser, TOKENS, USERS } from "./credentials";

export interface FirstCredentials {
  password?: string;
  ingestToken?: string;
}

/** Whatever is needed to get in at all. Of all the processes that ever start on a store, one is given these. */
export async function firstCredentials(
  { journal, records }: Store,
  hasProvider: boolean,
  now: number,
): Promise<FirstCredentials> {
  const mine = newSecret();
  if ((await journal.secret("firstRun", mine)) !== mine) return {};
  const needsUser = !hasProvider && (await USERS.list(records)).length === 0;
  const needsToken = !(await TOKENS.list(records)).some(({ role }) => role === "ingest");
  return {
    password: needsUser ? await putUser(records, { name: "admin", role: "operator" }, now) : undefined,
    ingestToken: needsToken ? await addToken(records, { name: "ingest", role: "ingest" }, now) : undefined,
  };
}
