import { escapeHtml } from "../../lib/text/html";
import { renderPlainPage } from "./plain-page";

/** This page is separate from the dashboard, so that no dashboard code runs for a person who has not signed in. */
export function renderSignInPage({
  nonce,
  next,
  provider,
  failure,
}: {
  nonce: string;
  next: string;
  provider: boolean;
  failure?: string;
}): string {
  const query = escapeHtml(String(new URLSearchParams({ next })));
  return renderPlainPage(
    nonce,
    "Sign in",
    `<h1>Sign in to Goodput</h1>
${failure ? `<p role="alert">${escapeHtml(failure)}</p>` : ""}
${provider ? `<a href="/auth/oidc?${query}">Continue with single sign-on</a>` : ""}
<form method="post" action="/auth/sign-in?${query}">
<label>Name <input name="name" autocomplete="username" autocapitalize="none" required${provider ? "" : " autofocus"}></label>
<label>Password <input name="password" type="password" autocomplete="current-password" required></label>
<button>Sign in</button></form>
<p>For a new password, run <code>goodput user add NAME</code> where Goodput runs.</p>`,
  );
}
