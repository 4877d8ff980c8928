// Users, tokens and sessions. Only hashes are stored, so a copy of the data lets nobody in.
import { createHash, randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import { RecordKind, type RecordStore } from "../store/records";
import type { Person } from "./person";
import { type AllowedIdentities, findRole, type ProviderIdentity } from "./provider";

export const SESSION_MS = 12 * 3_600_000;
// One of OWASP's settings for scrypt, with little enough memory for many at once.
const COST = { N: 2 ** 14, r: 8, p: 5 };

interface User {
  /** Its name. */
  id: string;
  role: Person["role"];
  salt: string;
  hash: string;
  at: number;
}

/** `id` is the hash of its secret. */
interface Token extends Person {
  id: string;
  at: number;
}

/** A session holds no role. That is looked up for each request, so that a change to it applies at once. */
interface Session {
  /** The hash of its secret. */
  id: string;
  at: number;
  name: string;
  /** Of a local user's password, so that changing it ends the session. */
  salt?: string;
  /** What a provider said of someone who came through single sign-on. */
  identity?: ProviderIdentity;
}

export const USERS = new RecordKind<User>("user", ({ at }) => at);
export const TOKENS = new RecordKind<Token>("token", ({ at }) => at);
const SESSIONS = new RecordKind<Session>("session", ({ at }) => at);

export const newSecret = (bytes = 24): string => randomBytes(bytes).toString("base64url");
export const hashSecret = (secret: string): string => createHash("sha256").update(secret).digest("hex");

const stretched = (password: string, salt: string): Promise<Buffer> =>
  new Promise((resolve, reject) =>
    scrypt(password.normalize(), salt, 32, COST, (error, hash) => (error ? reject(error) : resolve(hash))),
  );

/** Adds a user, or gives one another password and role. Gives the password. */
export async function putUser(
  records: RecordStore,
  { name, role }: Person,
  now: number,
  password = newSecret(15),
): Promise<string> {
  const salt = newSecret();
  await records.commit([
    USERS.put({ id: name.toLowerCase(), role, salt, hash: (await stretched(password, salt)).toString("hex"), at: now }),
  ]);
  return password;
}

export async function addToken(records: RecordStore, person: Person, now: number): Promise<string> {
  const token = `goodput_${newSecret()}`;
  await records.commit([TOKENS.put({ ...person, id: hashSecret(token), at: now })]);
  return token;
}

/** Gives the session's secret. */
export async function beginSession(
  records: RecordStore,
  holder: Omit<Session, "id" | "at">,
  now: number,
): Promise<string> {
  const secret = newSecret();
  await records.dropBefore(SESSIONS.name, now - SESSION_MS);
  await records.commit([SESSIONS.put({ ...holder, id: hashSecret(secret), at: now })]);
  return secret;
}

/** Anyone can ask for this, so nothing is written unless there is such a session. */
export async function endSession(records: RecordStore, secret: string): Promise<void> {
  if (await SESSIONS.get(records, hashSecret(secret))) await records.commit([SESSIONS.drop(hashSecret(secret))]);
}

/** Gives a session's secret, unless the name or the password is wrong. It takes as long either way. */
export async function signIn(
  records: RecordStore,
  name: string,
  password: string,
  now: number,
): Promise<string | undefined> {
  const user = await USERS.get(records, name.trim().toLowerCase());
  const hash = await stretched(password, user?.salt ?? "");
  return user && timingSafeEqual(hash, Buffer.from(user.hash, "hex"))
    ? beginSession(records, { name: user.id, salt: user.salt }, now)
    : undefined;
}

export async function holderOfToken(records: RecordStore, secret: string): Promise<Person | undefined> {
  const token = await TOKENS.get(records, hashSecret(secret));
  return token && { name: token.name, role: token.role };
}

/** `listing` is the single sign-on configuration, if there is one. */
export async function holderOfSession(
  records: RecordStore,
  secret: string,
  listing: AllowedIdentities | undefined,
  now: number,
): Promise<Person | undefined> {
  const session = await SESSIONS.get(records, hashSecret(secret));
  if (!session || now - session.at > SESSION_MS) return undefined;
  const { name, salt, identity } = session;
  if (identity) {
    const role = listing && findRole(identity, listing);
    return role && { name, role };
  }
  const user = await USERS.get(records, name);
  return user && user.salt === salt ? { name, role: user.role } : undefined;
}
