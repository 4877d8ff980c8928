import * as client from "openid-client";
import type { ProviderIdentity } from "../../lib/access/provider";
import type { Oidc } from "../../lib/config/access";
import { isLoopback } from "./guard";

/** The browser keeps these values in a cookie while the person signs in at the provider. */
export interface PendingSignIn {
  verifier: string;
  state: string;
  nonce: string;
}

function discover({ issuer, clientId, clientSecret }: Oidc): Promise<client.Configuration> {
  const url = new URL(issuer);
  const execute = isLoopback(url.hostname) ? [client.allowInsecureRequests] : [];
  return client.discovery(url, clientId, undefined, client.ClientSecretBasic(clientSecret), { execute, timeout: 10 });
}

/** Returns the provider's URL, to which the browser must be sent. */
export async function beginSignIn(oidc: Oidc, callback: string): Promise<{ url: string; visit: PendingSignIn }> {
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

/** Checks the provider's answer, and returns the person who signed in. */
export async function finishSignIn(
  oidc: Oidc,
  url: URL,
  { verifier, state, nonce }: PendingSignIn,
): Promise<{ name: string; identity: ProviderIdentity }> {
  const provider = await discover(oidc);
  const tokens = await client.authorizationCodeGrant(provider, url, {
    pkceCodeVerifier: verifier,
    expectedState: state,
    expectedNonce: nonce,
  });
  const token = tokens.claims() as client.IDToken;
  const userInfo = provider.serverMetadata().userinfo_endpoint
    ? await client.fetchUserInfo(provider, tokens.access_token, token.sub)
    : {};
  const claims: Record<string, unknown> = { ...userInfo, ...token };
  // Some providers let anyone claim an address, so only a verified address is used.
  const email =
    String(claims.email_verified) === "true" && typeof claims.email === "string"
      ? claims.email.toLowerCase()
      : undefined;
  const groups = [claims[oidc.groupsClaim] ?? []].flat().map(String);
  const displayName = typeof claims.name === "string" ? `${claims.name} (${token.sub})` : token.sub;
  return {
    name: email ?? displayName,
    identity: { issuer: oidc.issuer, groupsClaim: oidc.groupsClaim, subject: token.sub, email, groups },
  };
}
