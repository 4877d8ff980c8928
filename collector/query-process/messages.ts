import type { Config } from "../../lib/config/schema";
import type { Addresses } from "../../lib/runtime";
import type { Location } from "../../lib/store/open";

/**
 * Any local program can reach the query process's port, so the process answers only requests with its secret in this
 * header.
 */
export const SECRET_HEADER = "x-goodput-secret";

/** The store and configuration that queries are answered from. A rebuild replaces the source. */
export interface QuerySource {
  location: Location;
  config: Config;
  addresses: Addresses;
}

export type ToQueryProcess =
  | { type: "open"; source: QuerySource }
  | { type: "ping"; residentBytes: number }
  | { type: "fault"; cause: string }
  | { type: "rebuilt"; id: number; failure: string | undefined }
  | { type: "stop" };

export type FromQueryProcess =
  | { type: "listening"; port: number; secret: string }
  | { type: "opened" }
  | { type: "pong" }
  | { type: "rebuild"; id: number; config: Config | undefined };
