// Matches what a single sign-on provider says of someone against the operators and viewers in the configuration.
import type { PEOPLE_ROLES } from "./person";

export interface AllowedIdentities {
  issuer: string;
  groupsClaim: string;
  operators: string[];
  viewers: string[];
}

/** A subject or a group means nothing apart from the provider and the claim that it came from. */
export interface ProviderIdentity extends Pick<AllowedIdentities, "issuer" | "groupsClaim"> {
  subject: string;
  /** Only an address that the provider has verified, in lower case. */
  email: string | undefined;
  groups: string[];
}

export function findRole(
  identity: ProviderIdentity,
  listing: AllowedIdentities,
): (typeof PEOPLE_ROLES)[number] | undefined {
  if (identity.issuer !== listing.issuer) return undefined;
  const { subject, email } = identity;
  const groups = identity.groupsClaim === listing.groupsClaim ? identity.groups : [];
  const matches = (entry: string): boolean => {
    if (entry.startsWith("sub:")) return entry === `sub:${subject}`;
    if (entry.startsWith("group:")) return groups.includes(entry.slice("group:".length));
    return ["*", email, email?.replace(/^.*@/, "*@")].includes(entry.toLowerCase());
  };
  if (listing.operators.some(matches)) return "operator";
  return listing.viewers.some(matches) ? "viewer" : undefined;
}
