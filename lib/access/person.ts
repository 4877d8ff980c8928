export const PEOPLE_ROLES = ["viewer", "operator"] as const;
/** `ingest` may only send spans and dead letters. */
export const TOKEN_ROLES = ["ingest", ...PEOPLE_ROLES] as const;

/** Whoever made a request. */
export interface Person {
  name: string;
  /** `owner` is a command that could read the data directory anyway. */
  role: (typeof TOKEN_ROLES)[number] | "owner";
}

/** How the gate tells the dashboard. It is absent where there is no sign-in, and is never taken from a client. */
export const PERSON_HEADER = "x-goodput-person";
export const NONCE_HEADER = "x-goodput-nonce";

export const personText = (person: Person): string => encodeURIComponent(JSON.stringify(person));

export const readPersonHeader = (headers: Pick<Headers, "get">): Person | null =>
  JSON.parse(decodeURIComponent(headers.get(PERSON_HEADER) ?? "null"));

/** An action is recorded under the name of whoever is signed in, whatever name it gives. */
export const signedBy = (person: Person | null): { actor?: string } =>
  person && person.role !== "owner" ? { actor: person.name } : {};
