import type { AlertChannel } from "../config/alerts";
import { CHANNELS } from "./channels";
import type { ChannelFormat } from "./channels/format";
import type { OutboxEntry } from "./state";

const PATIENCE_MS = 10_000;

export interface SendFailure {
  /** It never holds the address, which for most channels is the secret. */
  cause: string;
  /** Trying again would not help. */
  final: boolean;
  retryAfterMs?: number;
}

/** `base` is the dashboard's address, as the reader of the message reaches it. */
export async function send(
  channel: AlertChannel,
  { id, notice: notification }: Pick<OutboxEntry, "id" | "notice">,
  base: string,
): Promise<SendFailure | undefined> {
  const format = CHANNELS[channel.type] as ChannelFormat<AlertChannel["type"]>;
  const url = new URL(channel.url);
  url.pathname = format.pathOf?.(url.pathname) ?? url.pathname;
  const headers = new Headers({
    "content-type": "application/json",
    "idempotency-key": id,
    ...("headers" in channel && channel.headers),
  });
  if (url.username)
    headers.set(
      "authorization",
      `Basic ${Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString("base64")}`,
    );
  url.username = url.password = "";
  try {
    const body = JSON.stringify(
      format.bodyOf({ ...notification, id, link: base + notification.incident.path }, channel),
    );
    const response = await fetch(url, {
      method: "POST",
      headers,
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const { ok, status } = response;
    const answer = await response.text();
    if (ok) return format.refusalIn?.(answer);
    return {
      cause: `it answered ${status}`,
      final: status < 500 && status !== 408 && status !== 429,
      retryAfterMs: 1000 * Number(response.headers.get("retry-after")) || 0,
    };
  } catch (error) {
    const { name, cause } = error as Error & { cause?: { code?: string } };
    return { cause: `it could not be reached (${cause?.code ?? name})`, final: false };
  }
}
