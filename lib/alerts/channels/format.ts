import type { AlertChannel, ChannelOfType } from "../../config/alerts";
import type { Notification } from "../state";

export interface ChannelMessage extends Notification {
  /** The id is the same for every try of one delivery. */
  id: string;
  link: string;
}

/** Says how to write to one kind of channel. */
export interface ChannelFormat<Type extends AlertChannel["type"]> {
  buildBody(message: ChannelMessage, channel: ChannelOfType<Type>): unknown;
  /** True for a channel that people read, and false for a channel that pages people. */
  takesDigest: boolean;
  /** True for a channel that keeps its alerts only in memory. */
  forgets?: boolean;
  buildPath?(configured: string): string;
  /** This is for a channel that reports a refusal in the body of a 200 response. */
  findRefusal?(answer: string): { cause: string; final: boolean } | undefined;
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

/** Returns the lines that go beneath the heading. */
export const formatLines = (notification: Notification): string[] =>
  isOver(notification)
    ? []
    : [
        notification.incident.action ?? [],
        notification.alerts
          .map(({ sentence }) => sentence)
          .filter((sentence) => !sentence.startsWith(notification.incident.title)),
      ].flat();

/** Shortens text to at most `bytes` of UTF-8, without splitting a character. */
export function clipToBytes(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, bytes - 3)));
  return Buffer.byteLength(text) <= bytes ? text : `${text.slice(0, read)}…`;
}
