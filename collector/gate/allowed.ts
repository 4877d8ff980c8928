import type { Person } from "../../lib/access/person";

/** These routes take a body, but change nothing. */
const READ_ONLY_POSTS = ["/api/what-if", "/api/check"];

/**
 * Returns the reason to refuse a request, or undefined if the role allows the request. A request needs an operator
 * unless it is known to change nothing, so a new route that changes data is closed to viewers from the start.
 */
export function findRoleRefusal({ role }: Person, method: string, path: string): string | undefined {
  if (role === "owner") return undefined;
  if (role === "ingest")
    return method === "POST" && path === "/api/dead-letters"
      ? undefined
      : "an ingest token may only send spans and dead letters";
  if (/^\/+api\/+access/i.test(decodeURIComponent(path)))
    return "users and tokens are managed with `goodput user` and `goodput token`";
  return role === "operator" || method === "GET" || method === "HEAD" || READ_ONLY_POSTS.includes(path)
    ? undefined
    : "a viewer cannot change anything: ask an operator";
}
