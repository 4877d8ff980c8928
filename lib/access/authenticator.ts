import { isUnavailable } from "../errors";
import { type CredentialStore, findSessionHolder, findTokenHolder, hashSecret } from "./credentials";
import type { Person } from "./person";
import type { AllowedIdentities } from "./provider";

const MAX_CACHED = 10_000;

/** Says when a cached answer may be used in place of the store's answer. */
export interface CachePolicy {
  /** The store is not asked again for this long. */
  maxAgeMs: number;
  /** Keeps people signed in while the database is unavailable. They then see the real error, and not a sign-in page. */
  whileUnavailable: boolean;
}

/** Finds the person who holds a token or a session, with that person's current role. */
export class Authenticator {
  readonly #cache = new Map<string, { person: Person; at: number }>();

  constructor(
    private readonly getStore: () => CredentialStore,
    private readonly ownerToken: string,
  ) {}

  async findByToken(authorization: string | undefined, policy: CachePolicy): Promise<Person | undefined> {
    const secret = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    if (!secret) return undefined;
    const digest = hashSecret(secret);
    if (digest === hashSecret(this.ownerToken)) return { name: "owner", role: "owner" };
    return this.#findCached(`token ${digest}`, policy, () => findTokenHolder(this.getStore(), secret));
  }

  async findBySession(
    session: string | undefined,
    allowed: AllowedIdentities | undefined,
    policy: CachePolicy,
  ): Promise<Person | undefined> {
    if (!session) return undefined;
    return this.#findCached(`session ${hashSecret(session)}`, policy, () =>
      findSessionHolder(this.getStore(), session, allowed, Date.now()),
    );
  }

  async #findCached(
    key: string,
    policy: CachePolicy,
    lookUp: () => Promise<Person | undefined>,
  ): Promise<Person | undefined> {
    const cached = this.#cache.get(key);
    if (cached && performance.now() - cached.at < policy.maxAgeMs) return cached.person;
    let person: Person | undefined;
    try {
      person = await lookUp();
    } catch (error) {
      if (cached && policy.whileUnavailable && isUnavailable(error)) return cached.person;
      throw error;
    }
    if (this.#cache.size > MAX_CACHED) this.#cache.clear();
    if (person) this.#cache.set(key, { person, at: performance.now() });
    else this.#cache.delete(key);
    return person;
  }
}
