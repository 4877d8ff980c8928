import { text } from "node:stream/consumers";
import { Authenticator } from "../../lib/access/authenticator";
import { beginSession, endSession, SESSION_MS, signIn } from "../../lib/access/credentials";
import type { Person } from "../../lib/access/person";
import { findRole } from "../../lib/access/provider";
import { isUnavailable, toErrorMessage } from "../../lib/errors";
import type { Runtime } from "../../lib/runtime";
import { findRoleRefusal } from "./allowed";
import { type Exchange, refuse } from "./exchange";
import { renderSignInPage } from "./sign-in-page";

const MINUTE_MS = 60_000;
const TRIES_PER_MINUTE = { byName: 10, byAddress: 60 };
const LONGEST_FORM = 4096;
const CALLBACK = "/auth/oidc/callback";
/** An open stream or upload is ended at most this long after its client loses access. */
const RECHECK_MS = 2000;

/** A rebuild replaces both the store and the configuration. */
export type GateContext = Pick<Runtime, "store" | "config">;

/** Always returns a path on this server, so that a redirect after sign-in cannot lead to another site. */
function toLocalPath(next: string | null): string {
  const { pathname, search } = new URL(
    next?.startsWith("/") && URL.canParse(next, "http://here") ? next : "/",
    "http://here",
  );
  return pathname.replace(/^\/+/, "/") + search;
}

/** Signs people in and out, and lets a request through only if the person's role allows the request. */
export class Gate {
  readonly #authenticator: Authenticator;
  #tries = { minute: 0, counts: new Map<string, number>() };

  constructor(
    ownerToken: string,
    private readonly current: () => GateContext,
  ) {
    this.#authenticator = new Authenticator(() => this.current().store, ownerToken);
  }

  /** Returns the person who made the request, or undefined if the gate has answered the request itself. */
  async admit(exchange: Exchange): Promise<Person | undefined> {
    const { request, response, url } = exchange;
    const route = `${request.method} ${url.pathname}`;
    if (route === "POST /auth/sign-in") return void (await this.#signIn(exchange));
    if (route === "POST /auth/sign-out") return void (await this.#signOut(exchange));
    if (route === "GET /auth/oidc" || route === `GET ${CALLBACK}`)
      return void (await this.#signInWithProvider(exchange));
    const person = await this.#identify(exchange);
    const refusal = person && findRoleRefusal(person, request.method as string, url.pathname);
    if (refusal) return void refuse(response, 403, refusal);
    if (person) return this.#recheckUntilClosed(exchange, person);
    if (request.method === "GET" && request.headers.accept?.includes("text/html"))
      this.#askToSignIn(exchange, 401, url.pathname + url.search);
    else refuse(response, 401, "sign in, or send a token as Authorization: Bearer TOKEN");
    return undefined;
  }

  #askToSignIn(exchange: Exchange, status: number, next: string, failure?: string): void {
    const provider = this.current().config.access.oidc !== undefined;
    exchange.html(status, renderSignInPage({ nonce: exchange.nonce, next, failure, provider }));
  }

  async #identify(exchange: Exchange): Promise<Person | undefined> {
    const { method, headers } = exchange.request;
    // A request that changes data never uses a cached answer, because the database may be back by the time of the
    // change.
    const cachePolicy = { maxAgeMs: 0, whileUnavailable: method === "GET" || method === "HEAD" };
    return (
      (await this.#authenticator.findByToken(headers.authorization, cachePolicy)) ??
      this.#authenticator.findBySession(exchange.cookie("session"), this.current().config.access.oidc, cachePolicy)
    );
  }

  #recheckUntilClosed(exchange: Exchange, person: Person): Person {
    const { request, response, url } = exchange;
    const recheck = setInterval(
      () =>
        this.#identify(exchange).then(
          (current) =>
            (current && !findRoleRefusal(current, request.method as string, url.pathname)) || response.destroy(),
          () => {},
        ),
      RECHECK_MS,
    ).unref();
    response.once("close", () => clearInterval(recheck));
    return person;
  }

  /** Counts one more try under `key`, and returns true if the tries of this minute are over the limit. */
  #isTooManyTries(limit: number, key: string): boolean {
    const minute = Math.floor(Date.now() / MINUTE_MS);
    if (this.#tries.minute !== minute) this.#tries = { minute, counts: new Map() };
    const { counts } = this.#tries;
    return (counts.set(key, (counts.get(key) ?? 0) + 1).get(key) as number) > limit;
  }

  async #signIn(exchange: Exchange): Promise<void> {
    const { request, url } = exchange;
    const next = toLocalPath(url.searchParams.get("next"));
    if (!(Number(request.headers["content-length"]) <= LONGEST_FORM))
      return this.#askToSignIn(exchange, 413, next, "That is too long.");
    const form = new URLSearchParams(await text(request));
    const [name, address] = [form.get("name") ?? "", String(request.socket.remoteAddress)];
    if (
      this.#isTooManyTries(TRIES_PER_MINUTE.byAddress, address) ||
      this.#isTooManyTries(TRIES_PER_MINUTE.byName, `${address} ${name.trim().toLowerCase()}`)
    )
      return this.#askToSignIn(exchange, 429, next, "There have been too many tries. Wait a minute.");
    const session = await signIn(this.current().store, name, form.get("password") ?? "", Date.now());
    return session
      ? exchange.setCookie("session", session, SESSION_MS).redirect(next)
      : this.#askToSignIn(exchange, 401, next, "That name or password is wrong.");
  }

  async #signOut(exchange: Exchange): Promise<void> {
    const session = exchange.cookie("session");
    if (session) await endSession(this.current().store, session);
    exchange.setCookie("session", "", 0).redirect("/");
  }

  async #signInWithProvider(exchange: Exchange): Promise<void> {
    const { url } = exchange;
    const {
      store,
      config: {
        access: { oidc },
      },
    } = this.current();
    if (!oidc) return this.#askToSignIn(exchange, 404, "/", "Single sign-on is not configured.");
    const { beginSignIn, finishSignIn } = await import("./oidc");
    try {
      if (url.pathname !== CALLBACK) {
        const { url: provider, visit } = await beginSignIn(oidc, url.origin + CALLBACK);
        const pending = JSON.stringify({ ...visit, next: url.searchParams.get("next") });
        return exchange
          .setCookie("visit", Buffer.from(pending).toString("base64url"), 10 * MINUTE_MS)
          .redirect(provider);
      }
      const pending = exchange.cookie("visit");
      if (!pending) return this.#askToSignIn(exchange, 401, "/", "That took too long. Try again.");
      const visit = JSON.parse(Buffer.from(pending, "base64url").toString());
      const { name, identity } = await finishSignIn(oidc, url, visit);
      if (!findRole(identity, oidc))
        return this.#askToSignIn(
          exchange,
          403,
          "/",
          `${name} is not among the operators or viewers in Goodput's configuration.`,
        );
      const session = await beginSession(store, { name, identity }, Date.now());
      return exchange
        .setCookie("visit", "", 0)
        .setCookie("session", session, SESSION_MS)
        .redirect(toLocalPath(visit.next));
    } catch (error) {
      if (isUnavailable(error)) throw error;
      return this.#askToSignIn(exchange, 401, "/", `Single sign-on failed: ${toErrorMessage(error)}.`);
    }
  }
}
