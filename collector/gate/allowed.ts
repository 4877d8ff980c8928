import type { Person } from "../../lib/access/person";

/** These take a body, and change nothing. */
const QUESTIONS = ["/api/what-if", "/api/check"];

/** Anything that is not known to be a question needs an operator, so a new route is closed to viewers from the start. */
export function refusedRole({ role }: Person, method: string, path: string): string | undefined {
  if (role === "owner") return undefined;
  if (role === "ingest")
    return method === "POST" && path === "/api/dead-letters"
      ? undefined
      : "an ingest token may only send spans and dead letters";
  if (/^\/+api\/+access/i.test(decodeURIComponent(path)))
    return "users and tokens are managed with `goodput user` and `goodput token`";
  return role === "operator" || method === "GET" || method === "HEAD" || QUESTIONS.includes(path)
    ? undefined
    : "a viewer cannot change anything: ask an operator";
}
