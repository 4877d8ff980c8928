// Creates and checks passwords, tokens and sessions. Only hashes are stored, so a copy of the data lets nobody in.
import { createHash, randomBytes, scrypt, timingSafeEqual } from "node:crypto";
import type { Token } from "../store/prisma/tokens";
import type { User } from "../store/prisma/users";
import { RecordKind } from "../store/records";
import type { Store } from "../store/store";
import type { Person } from "./person";
import { type AllowedIdentities, findRole, type ProviderIdentity } from "./provider";

export const SESSION_MS = 12 * 3_600_000;
// This is one of OWASP's settings for scrypt. It takes little enough memory for many sign-ins at once.
const SCRYPT_COST = { N: 2 ** 14, r: 8, p: 5 };

export type CredentialStore = Pick<Store, "users" | "tokens" | "records">;

/** A session holds no role. The role is looked up for each request, so that a change of role applies at once. */
interface Session {
  /** The hash of the session's secret. */
  id: string;
  at: number;
  name: string;
  /** The salt of a local user's password. A new password has a new salt, which ends the session. */
  salt?: string;
  /** What the provider said about a person who came through single sign-on. */
  identity?: ProviderIdentity;
}

const SESSIONS = new RecordKind<Session>("session", ({ at }) => at);

export const createSecret = (bytes = 24): string => randomBytes(bytes).toString("base64url");
export const hashSecret = (secret: string): string => createHash("sha256").update(secret).digest("hex");

const hashPassword = (password: string, salt: string): Promise<Buffer> =>
  new Promise((resolve, reject) =>
    scrypt(password.normalize(), salt, 32, SCRYPT_COST, (error, hash) => (error ? reject(error) : resolve(hash))),
  );

/** Adds a user, or gives an existing user another password and role. Returns the password. */
export async function putUser(
  { users }: CredentialStore,
  { name, role }: Pick<User, "name" | "role">,
  now: number,
  password = createSecret(15),
): Promise<string> {
  const salt = createSecret();
  const passwordHash = (await hashPassword(password, salt)).toString("hex");
  await users.put({ name: name.toLowerCase(), role, salt, passwordHash, updatedAt: now });
  return password;
}

/** Returns the secret of the new token. */
export async function addToken(
  { tokens }: CredentialStore,
  { name, role }: Pick<Token, "name" | "role">,
  now: number,
): Promise<string> {
  const secret = `goodput_${createSecret()}`;
  await tokens.add({ secretHash: hashSecret(secret), name, role, createdAt: now });
  return secret;
}

/** Returns the secret of the new session. */
export async function beginSession(
  { records }: CredentialStore,
  holder: Omit<Session, "id" | "at">,
  now: number,
): Promise<string> {
  const secret = createSecret();
  await records.dropBefore(SESSIONS.name, now - SESSION_MS);
  await records.commit([SESSIONS.put({ ...holder, id: hashSecret(secret), at: now })]);
  return secret;
}

/** Anyone can ask to sign out, so nothing is written unless the session exists. */
export async function endSession({ records }: CredentialStore, secret: string): Promise<void> {
  if (await SESSIONS.get(records, hashSecret(secret))) await records.commit([SESSIONS.drop(hashSecret(secret))]);
}

/**
 * Returns the secret of a new session, or undefined if the name or the password is wrong.
 * The password is hashed even for an unknown name, so that the time taken does not show which names exist.
 */
export async function signIn(
  store: CredentialStore,
  name: string,
  password: string,
  now: number,
): Promise<string | undefined> {
  const user = await store.users.find(name.trim().toLowerCase());
  const hash = await hashPassword(password, user?.salt ?? "");
  return user && timingSafeEqual(hash, Buffer.from(user.passwordHash, "hex"))
    ? beginSession(store, { name: user.name, salt: user.salt }, now)
    : undefined;
}

export async function findTokenHolder({ tokens }: CredentialStore, secret: string): Promise<Person | undefined> {
  const token = await tokens.find(hashSecret(secret));
  return token && { name: token.name, role: token.role };
}

/** `allowed` is the single sign-on configuration, if there is one. */
export async function findSessionHolder(
  { users, records }: CredentialStore,
  secret: string,
  allowed: AllowedIdentities | undefined,
  now: number,
): Promise<Person | undefined> {
  const session = await SESSIONS.get(records, hashSecret(secret));
  if (!session || now - session.at > SESSION_MS) return undefined;
  const { name, salt, identity } = session;
  if (identity) {
    const role = allowed && findRole(identity, allowed);
    return role && { name, role };
  }
  const user = await users.find(name);
  return user && user.salt === salt ? { name, role: user.role } : undefined;
}
