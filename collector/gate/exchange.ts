import type { IncomingMessage, ServerResponse } from "node:http";

/** One request to the dashboard's port, before the dashboard has seen it. */
export class Exchange {
  /** `url` has the origin that the browser used to reach the server. */
  constructor(
    readonly request: IncomingMessage,
    readonly response: ServerResponse,
    readonly url: URL,
    readonly nonce: string,
  ) {}

  cookie(name: string): string | undefined {
    return new RegExp(`(?:^|; *)goodput_${name}=([\\w-]+)`).exec(this.request.headers.cookie ?? "")?.[1];
  }

  /**
   * The cookie is SameSite=Lax, so that a link in an alert opens a page that is signed in. Other requests from other
   * sites are refused before the cookie is read.
   */
  setCookie(name: string, value: string, lifetimeMs: number): this {
    const secure = this.url.protocol === "https:" ? "; Secure" : "";
    this.response.appendHeader(
      "set-cookie",
      `goodput_${name}=${value}; Path=/; HttpOnly; SameSite=Lax; Max-Age=${lifetimeMs / 1000}${secure}`,
    );
    return this;
  }

  redirect(location: string): void {
    this.response.writeHead(303, { location, "cache-control": "no-store" }).end();
  }

  html(status: number, page: string): void {
    this.response
      .writeHead(status, { "content-type": "text/html; charset=utf-8", "cache-control": "no-store" })
      .end(page);
  }
}

export function refuse(response: ServerResponse, status: number, error: string): void {
  if (status === 401) response.setHeader("www-authenticate", "Bearer");
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error }));
}
