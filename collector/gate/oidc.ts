import * as client from "openid-client";
import type { Person } from "../../lib/access/person";
import type { Oidc } from "../../lib/config/access";
import { isLoopback } from "../guard";

/** What the browser keeps while it is with the provider. */
export interface Visit {
  verifier: string;
  state: string;
  nonce: string;
}

function discover({ issuer, clientId, clientSecret }: Oidc): Promise<client.Configuration> {
  const url = new URL(issuer);
  const execute = isLoopback(url.hostname) ? [client.allowInsecureRequests] : [];
  return client.discovery(url, clientId, undefined, client.ClientSecretBasic(clientSecret), { execute, timeout: 10 });
}

/** Where to send the browser. */
export async function departure(oidc: Oidc, callback: string): Promise<{ url: string; visit: Visit }> {
  const visit = { verifier: client.randomPKCECodeVerifier(), state: client.randomState(), nonce: client.randomNonce() };
  const challenge = {
    code_challenge: await client.calculatePKCECodeChallenge(visit.verifier),
    code_challenge_method: "S256",
  };
  const url = client.buildAuthorizationUrl(await discover(oidc), {
    redirect_uri: callback,
    scope: oidc.scope,
    state: visit.state,
    nonce: visit.nonce,
    ...challenge,
  });
  return { url: url.href, visit };
}

/** Who came back. Their role is undefined if the configuration lists neither them nor a group of theirs. */
export async function arrival(
  oidc: Oidc,
  url: URL,
  { verifier, state, nonce }: Visit,
): Promise<{ name: string; role: Person["role"] | undefined }> {
  const provider = await discover(oidc);
  const tokens = await client.authorizationCodeGrant(provider, url, {
    pkceCodeVerifier: verifier,
    expectedState: state,
    expectedNonce: nonce,
  });
  const identity = tokens.claims() as client.IDToken;
  const more = provider.serverMetadata().userinfo_endpoint
    ? await client.fetchUserInfo(provider, tokens.access_token, identity.sub)
    : {};
  const claims: Record<string, unknown> = { ...more, ...identity };
  // Some providers let anyone claim an address.
  const email =
    String(claims.email_verified) === "true" && typeof claims.email === "string"
      ? claims.email.toLowerCase()
      : undefined;
  const groups = [claims[oidc.groupsClaim] ?? []].flat().map((group) => `group:${group}`);
  const names = ["*", `sub:${identity.sub}`, ...groups, ...(email ? [email, email.replace(/^.*@/, "*@")] : [])];
  const lists = (listed: string[]): boolean =>
    listed.some((each) => names.includes(each.includes(":") ? each : each.toLowerCase()));
  const shown = typeof claims.name === "string" ? `${claims.name} (${identity.sub})` : identity.sub;
  return {
    name: email ?? shown,
    role: lists(oidc.operators) ? "operator" : lists(oidc.viewers) ? "viewer" : undefined,
  };
}
