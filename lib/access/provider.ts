// Matches what a single sign-on provider says about a person against the operators and viewers in the configuration.
import type { PEOPLE_ROLES } from "./person";

export interface AllowedIdentities {
  issuer: string;
  groupsClaim: string;
  operators: string[];
  viewers: string[];
}

/** A subject or a group has a meaning only together with the provider and the claim that it came from. */
export interface ProviderIdentity extends Pick<AllowedIdentities, "issuer" | "groupsClaim"> {
  subject: string;
  /** The address is in lower case, and is present only if the provider has verified it. */
  email: string | undefined;
  groups: string[];
}

export function findRole(
  identity: ProviderIdentity,
  allowed: AllowedIdentities,
): (typeof PEOPLE_ROLES)[number] | undefined {
  if (identity.issuer !== allowed.issuer) return undefined;
  const { subject, email } = identity;
  const groups = identity.groupsClaim === allowed.groupsClaim ? identity.groups : [];
  const matches = (entry: string): boolean => {
    if (entry.startsWith("sub:")) return entry === `sub:${subject}`;
    if (entry.startsWith("group:")) return groups.includes(entry.slice("group:".length));
    return ["*", email, email?.replace(/^.*@/, "*@")].includes(entry.toLowerCase());
  };
  if (allowed.operators.some(matches)) return "operator";
  return allowed.viewers.some(matches) ? "viewer" : undefined;
}
