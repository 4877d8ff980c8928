import { readFileSync } from "node:fs";
import { createServer, type RequestListener, type Server, type ServerOptions } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { createSecureContext } from "node:tls";
import { createSecret } from "../../lib/access/credentials";
import type { Config } from "../../lib/config/schema";
import { toErrorMessage, UserError } from "../../lib/errors";
import { isLoopback } from "./guard";

export interface SecurityFlags {
  host: string;
  tlsCert?: string;
  tlsKey?: string;
}

export interface Security {
  /** If this is true, senders need a token and people must sign in. */
  required: boolean;
  /** Goodput's own commands and threads present this token. A new token is made at every start. */
  ownerToken: string;
  /** The certificate and the key are in PEM format. */
  tls: { cert: string; key: string } | undefined;
}

function readTlsFiles({ tlsCert, tlsKey }: SecurityFlags): Security["tls"] {
  if (!tlsCert && !tlsKey) return undefined;
  if (!tlsCert || !tlsKey) throw new UserError("give both --tls-cert and --tls-key.");
  try {
    const tls = { cert: readFileSync(tlsCert, "utf8"), key: readFileSync(tlsKey, "utf8") };
    createSecureContext(tls);
    return tls;
  } catch (error) {
    throw new UserError(`cannot use ${tlsCert} and ${tlsKey} for TLS: ${toErrorMessage(error)}`);
  }
}

export const asksForSignIn = ({ access, publicUrl }: Config): boolean =>
  access.required || access.oidc !== undefined || (publicUrl !== undefined && !isLoopback(new URL(publicUrl).hostname));

/** A server needs credentials if others can reach it, directly or through a proxy. No setting turns that rule off. */
export function resolveSecurity(flags: SecurityFlags, config: Config): Security {
  return {
    required: !isLoopback(flags.host) || asksForSignIn(config),
    ownerToken: createSecret(),
    tls: readTlsFiles(flags),
  };
}

export const urlScheme = ({ tls }: Pick<Security, "tls">): string => (tls ? "https" : "http");

export const createServerWithTls = (
  { tls }: Pick<Security, "tls">,
  options: ServerOptions,
  listener: RequestListener,
): Server => (tls ? createTlsServer({ ...options, ...tls }, listener) : createServer(options, listener));
