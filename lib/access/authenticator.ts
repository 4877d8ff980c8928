import { isUnavailable } from "../errors";
import type { RecordStore } from "../store/records";
import { hashSecret, holderOfSession, holderOfToken } from "./credentials";
import type { Person } from "./person";
import type { AllowedIdentities } from "./provider";

const REMEMBERED = 10_000;

/** How far an earlier answer may stand in for the store's. */
export interface Trust {
  /** The store is not asked again for this long. */
  forMs: number;
  /** While the database is away, those who were in are told why nothing works, and are not asked to sign in. */
  whileUnavailable: boolean;
}

/** Says who holds a token or a session, and what their role is now. */
export class Authenticator {
  readonly #known = new Map<string, { person: Person; at: number }>();

  constructor(
    private readonly records: () => RecordStore,
    private readonly ownerToken: string,
  ) {}

  async bearerOf(authorization: string | undefined, trust: Trust): Promise<Person | undefined> {
    const secret = /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1];
    if (!secret) return undefined;
    const digest = hashSecret(secret);
    if (digest === hashSecret(this.ownerToken)) return { name: "owner", role: "owner" };
    return this.#holderOf(`token ${digest}`, trust, () => holderOfToken(this.records(), secret));
  }

  async signedInWith(
    session: string | undefined,
    listing: AllowedIdentities | undefined,
    trust: Trust,
  ): Promise<Person | undefined> {
    if (!session) return undefined;
    return this.#holderOf(`session ${hashSecret(session)}`, trust, () =>
      holderOfSession(this.records(), session, listing, Date.now()),
    );
  }

  async #holderOf(key: string, trust: Trust, ask: () => Promise<Person | undefined>): Promise<Person | undefined> {
    const known = this.#known.get(key);
    if (known && performance.now() - known.at < trust.forMs) return known.person;
    let person: Person | undefined;
    try {
      person = await ask();
    } catch (error) {
      if (known && trust.whileUnavailable && isUnavailable(error)) return known.person;
      throw error;
    }
    if (this.#known.size > REMEMBERED) this.#known.clear();
    if (person) this.#known.set(key, { person, at: performance.now() });
    else this.#known.delete(key);
    return person;
  }
}
