import { isUnavailable } from "../errors";
import type { RecordStore } from "../store/records";
import { digestOf, personWith } from "./credentials";
import type { Person } from "./person";

/** What is revoked works for at most this long. */
const TRUSTED_MS = 2000;
const REMEMBERED = 10_000;

/** Says who holds a token or a session, without asking the store for every request. */
export class Doorkeeper {
  readonly #known = new Map<string, { person: Person; at: number }>();

  constructor(
    private readonly records: () => RecordStore,
    private readonly ownerToken: string,
  ) {}

  bearerOf(authorization: string | undefined): Promise<Person | undefined> {
    return this.holderOf("token", /^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1]);
  }

  async holderOf(kind: "token" | "session", secret: string | undefined): Promise<Person | undefined> {
    if (!secret) return undefined;
    const key = kind + digestOf(secret);
    if (key === `token${digestOf(this.ownerToken)}`) return { name: "owner", role: "owner" };
    const known = this.#known.get(key);
    if (known && performance.now() - known.at < TRUSTED_MS) return known.person;
    // While the database is away, those who were in are still told why nothing can be shown.
    const person = await personWith(this.records(), kind, secret, Date.now()).catch((error) =>
      known && isUnavailable(error) ? known.person : Promise.reject(error),
    );
    if (this.#known.size > REMEMBERED) this.#known.clear();
    if (person) this.#known.set(key, { person, at: performance.now() });
    else this.#known.delete(key);
    return person;
  }

  forget(session: string): void {
    this.#known.delete(`session${digestOf(session)}`);
  }
}
