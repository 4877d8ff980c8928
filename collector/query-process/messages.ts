import type { Config } from "../../lib/config/schema";
import type { Addresses } from "../../lib/runtime";
import type { Location } from "../../lib/store/open";

/** Any local program can reach the query process's port, so it answers only requests that carry its secret here. */
export const SECRET_HEADER = "x-goodput-secret";

/** What questions are answered from. A rebuild replaces it. */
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
