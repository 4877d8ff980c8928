import Provider from "oidc-provider";

const ACCOUNTS = {
  ana: { email: "ana@example.com", email_verified: true, groups: ["on-call"] },
  vi: { email: "vi@example.com", email_verified: true },
  impostor: { email: "ana@example.com", email_verified: false },
};

/** A real OpenID provider. It signs in the account that `who` returns, without asking for a password. */
export function createProvider(issuer, dashboard, who) {
  const provider = new Provider(issuer, {
    clients: [{ client_id: "goodput", client_secret: "a secret", redirect_uris: [`${dashboard}/auth/oidc/callback`] }],
    claims: { email: ["email", "email_verified"], profile: ["groups"] },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...ACCOUNTS[sub] }) }),
    features: { devInteractions: { enabled: false } },
  });
  return async (request, response) => {
    if (!request.url.startsWith("/interaction/")) return provider.callback()(request, response);
    const grant = new provider.Grant({ accountId: who(), clientId: "goodput" });
    grant.addOIDCScope("openid email profile");
    return provider.interactionFinished(request, response, {
      login: { accountId: who() },
      consent: { grantId: await grant.save() },
    });
  };
}
