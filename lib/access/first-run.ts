import type { Store } from "../store/store";
import { addToken, createSecret, putUser } from "./credentials";

export interface FirstCredentials {
  password?: string;
  ingestToken?: string;
}

/**
 * Creates the first user and the first ingest token, if they are needed. Of all the processes that ever start on a
 * store, only one does this. The others get an empty result.
 */
export async function createFirstCredentials(
  store: Store,
  hasProvider: boolean,
  now: number,
): Promise<FirstCredentials> {
  const claim = createSecret();
  if ((await store.journal.secret("firstRun", claim)) !== claim) return {};
  const needsUser = !hasProvider && (await store.users.list()).length === 0;
  const needsToken = !(await store.tokens.list()).some(({ role }) => role === "ingest");
  return {
    password: needsUser ? await putUser(store, { name: "admin", role: "operator" }, now) : undefined,
    ingestToken: needsToken ? await addToken(store, { name: "ingest", role: "ingest" }, now) : undefined,
  };
}
