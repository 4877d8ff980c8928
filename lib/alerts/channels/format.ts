import type { Channel, ChannelOf } from "../../config/alerts";
import type { Notice } from "../state";

export interface Message extends Notice {
  /** The same each time that one delivery is tried. */
  id: string;
  link: string;
}

/** How one kind of channel is written to. */
export interface Format<Type extends Channel["type"]> {
  bodyOf(message: Message, channel: ChannelOf<Type>): unknown;
  /** Whether it is read by people, rather than paging them. */
  takesDigest: boolean;
  /** It keeps alerts only in memory. */
  forgets?: boolean;
  pathOf?(configured: string): string;
  /** For one that refuses with a 200. */
  refusalIn?(answer: string): { cause: string; final: boolean } | undefined;
}

export const isOver = ({ event }: Notice): boolean => event === "resolved" || event === "closed";

export function headingOf({ event, incident: { severity, title } }: Notice): string {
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
export const linesOf = (notice: Notice): string[] =>
  isOver(notice)
    ? []
    : [
        notice.incident.action ?? [],
        notice.alerts.map(({ sentence }) => sentence).filter((sentence) => !sentence.startsWith(notice.incident.title)),
      ].flat();

/** At most `bytes` of UTF-8, ending between characters. */
export function clipped(text: string, bytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, bytes - 3)));
  return Buffer.byteLength(text) <= bytes ? text : `${text.slice(0, read)}…`;
}
