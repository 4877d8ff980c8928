import type { AlertChannel } from "../config/alerts";
import { CHANNELS } from "./channels";
import type { ChannelFormat } from "./channels/format";
import type { OutboxEntry } from "./state";

const TIMEOUT_MS = 10_000;

export interface SendFailure {
  /** The cause never holds the channel's address, because for most channels the address is the secret. */
  cause: string;
  /** True if another try would not help. */
  final: boolean;
  retryAfterMs?: number;
}

/**
 * Sends one notification, and returns undefined on success. `dashboardUrl` is the address at which the reader of the
 * message can reach the dashboard.
 */
export async function send(
  channel: AlertChannel,
  { id, notice: notification }: Pick<OutboxEntry, "id" | "notice">,
  dashboardUrl: string,
): Promise<SendFailure | undefined> {
  const format = CHANNELS[channel.type] as ChannelFormat<AlertChannel["type"]>;
  const url = new URL(channel.url);
  url.pathname = format.buildPath?.(url.pathname) ?? url.pathname;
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
      format.buildBody({ ...notification, id, link: dashboardUrl + notification.incident.path }, channel),
    );
    const response = await fetch(url, {
      method: "POST",
      headers,
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const { ok, status } = response;
    const answer = await response.text();
    if (ok) return format.findRefusal?.(answer);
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
