export const PEOPLE_ROLES = ["viewer", "operator"] as const;
/** An `ingest` token may only send spans and dead letters. */
export const TOKEN_ROLES = ["ingest", ...PEOPLE_ROLES] as const;

/** The person or program that made a request. */
export interface Person {
  name: string;
  /** The `owner` role is for Goodput's own commands, which could read the data directory anyway. */
  role: (typeof TOKEN_ROLES)[number] | "owner";
}

/**
 * The gate uses this header to tell the dashboard who made a request. The header names nobody on a server without
 * sign-in, and its value is never taken from a client.
 */
export const PERSON_HEADER = "x-goodput-person";
export const NONCE_HEADER = "x-goodput-nonce";

export const encodePersonHeader = (person: Person): string => encodeURIComponent(JSON.stringify(person));

export const readPersonHeader = (headers: Pick<Headers, "get">): Person | null =>
  JSON.parse(decodeURIComponent(headers.get(PERSON_HEADER) ?? "null"));

/** An action is recorded under the name of the person who is signed in, even if the request gives another name. */
export const signedBy = (person: Person | null): { actor?: string } =>
  person && person.role !== "owner" ? { actor: person.name } : {};
