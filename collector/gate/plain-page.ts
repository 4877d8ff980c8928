const STYLE = `
:root { color-scheme: light dark; font: 14px/1.5 system-ui, sans-serif; --page: #fff; --ink: #14181f; --muted: #586170; --line: #c5cad3; --harm: #bd2318; }
@media (prefers-color-scheme: dark) { :root { --page: #0f1216; --ink: #e7eaee; --muted: #9ba5b3; --line: #3a434f; --harm: #ff8072; } }
body { max-width: 20rem; margin: 18vh auto 0; padding: 0 1rem; background: var(--page); color: var(--ink); }
h1 { font-size: 20px; font-weight: 600; margin: 0; } p { margin: 0; color: var(--muted); overflow-wrap: anywhere; } [role=alert] { color: var(--harm); }
main, form { display: grid; gap: 14px; } label { display: grid; gap: 4px; color: var(--muted); }
input, button, a { font: inherit; padding: 8px 10px; border: 1px solid var(--line); border-radius: 4px; background: var(--page); color: var(--ink); }
button, a { text-align: center; text-decoration: none; cursor: pointer; } main > a, button { background: var(--ink); border-color: var(--ink); color: var(--page); }
a + form button { background: var(--page); border-color: var(--line); color: var(--ink); } code { white-space: nowrap; }`;

/** Renders a page that works without the dashboard. `title` and `main` are HTML. */
export const renderPlainPage = (nonce: string, title: string, main: string): string => `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Goodput</title><link rel="icon" href="data:,"><style nonce="${nonce}">${STYLE}</style>
<main>${main}</main></html>`;
