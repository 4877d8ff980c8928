// What the exporters for OTLP/HTTP and OTLP/gRPC have in common.
import type { Signal } from "../../lib/config/forward";
import type { Store } from "../../lib/store/store";
import { toPrintable } from "../../lib/text/terminal";
import type { Encoding, Receipt } from "../receiver/replies";

/** Each request carries the id of its store, so that Goodput can refuse the spans that it forwards to itself. */
export const FORWARDER_HEADER = "goodput-forwarder";
export const readForwarderId = ({ journal }: Store): Promise<string> => journal.secret("forwarderId");

const LONGEST_MESSAGE = 300;

export interface ExportFailure {
  kind: /** OTLP says to try again. */
    | "unavailable"
    /** The address or the credentials are wrong, so every request would fail until someone corrects them. */
    | "misconfigured"
    | "tooLarge"
    /** OTLP says never to send this request again. */
    | "refused";
  cause: string;
  retryAfterMs?: number;
}

export type ExportResult = ({ kind: "accepted" } & Receipt) | ExportFailure;

export interface ExportRequest {
  signal: Signal;
  body: Buffer;
  encoding: Encoding;
  timeoutMs: number;
}

export interface Exporter {
  /** Sends one request once. It never rejects. */
  send(request: ExportRequest): Promise<ExportResult>;
  close(): void;
}

export interface TlsFiles {
  ca?: Buffer;
  cert?: Buffer;
  key?: Buffer;
}

/** Makes a destination's message fit for a log and a page. A destination may quote a header, so their values are removed. */
export function cleanMessage(message: string, headers: Record<string, string>): string {
  const secrets = Object.values(headers).flatMap((value) => value.split(" ").filter(({ length }) => length >= 8));
  const masked = secrets.reduce((text, secret) => text.replaceAll(secret, "[masked]"), message);
  return toPrintable(masked.replace(/\s+/g, " ").trim().slice(0, LONGEST_MESSAGE)).replace(/\.$/, "");
}
