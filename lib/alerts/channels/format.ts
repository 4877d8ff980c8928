import type { AlertChannel, ChannelOfType } from "../../config/alerts";
import type { Notification } from "../state";

export interface ChannelMessage extends Notification {
  /** The same each time that one delivery is tried. */
  id: string;
  link: string;
}

/** How one kind of channel is written to. */
export interface ChannelFormat<Type extends AlertChannel["type"]> {
  bodyOf(message: ChannelMessage, channel: ChannelOfType<Type>): unknown;
  /** Whether it is read by people, rather than paging them. */
  takesDigest: boolean;
  /** It keeps alerts only in memory. */
  forgets?: boolean;
  pathOf?(configured: string): string;
  /** For one that refuses with a 200. */
  refusalIn?(answer: string): { cause: string; final: boolean } | undefined;
}

export const isOver = ({ event }: Notification): boolean => event === "resolved" || event === "closed";

export function formatHeading({ event, incident: { severity, title } }: Notification): string {
  const lead = {
    firing: severity,
    escalated: `now ${severity}`,
    resolved: "recovered",
    closed: "no longer watched",
    digest: "digest",
    test: "test",
  }[event];
  return `[${lead.toUpperCase()}] ${title}`;
}

/** All that is said beneath the heading. */
export const formatLines = (notification: Notification): string[] =>
  isOver(notification)
    ? []
    : [
        notification.incident.action ?? [],
        notification.alerts
          .map(({ sentence }) => sentence)
          .filter((sentence) => !sentence.startsWith(notification.incident.title)),
      ].flat();

/** At most `bytes` of UTF-8, ending between characters. */
export function clipped(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, bytes - 3)));
  return Buffer.byteLength(text) <= bytes ? text : `${text.slice(0, read)}…`;
}
