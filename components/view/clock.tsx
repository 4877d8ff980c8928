"use client";

import { useSearchParams } from "next/navigation";
import { type ReactNode, useSyncExternalStore } from "react";

export type Precision = "minute" | "second" | "millisecond";

export interface Clock {
  utc: boolean;
  /** Such as UTC or GMT+2. */
  zone: string;
  date(time: number): string;
  time(time: number, precision?: Precision): string;
  /** Date and time, in a form that `read` takes back. */
  full(time: number, precision?: Precision): string;
  /** Reads `2026-03-01 14:00` in this zone. */
  read(text: string): number | undefined;
  /** What to add to a time to get this zone's wall clock. */
  offset(time: number): number;
}

const LENGTHS: Record<Precision, number> = { minute: 5, second: 8, millisecond: 12 };

const localZone = (): string =>
  new Intl.DateTimeFormat("en", { timeZoneName: "short" }).formatToParts().find(({ type }) => type === "timeZoneName")
    ?.value ?? "local";

function clockOf(utc: boolean): Clock {
  const offset = (time: number): number => (utc ? 0 : -60_000 * new Date(time).getTimezoneOffset());
  const wall = (time: number): string => new Date(time + offset(time)).toISOString();
  const date: Clock["date"] = (time) => wall(time).slice(0, 10);
  const time: Clock["time"] = (at, precision = "second") => wall(at).slice(11, 11 + LENGTHS[precision]);
  return {
    utc,
    zone: utc ? "UTC" : localZone(),
    date,
    time,
    full: (at, precision) => `${date(at)} ${time(at, precision)}`,
    read(text) {
      const [, day, hour = "00:00"] = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d)?))?$/.exec(text.trim()) ?? [];
      return Date.parse(`${day}T${hour}${utc ? "Z" : ""}`) || undefined;
    },
    offset,
  };
}

const UTC = clockOf(true);
let local: Clock | undefined;

const never = (): (() => void) => () => {};

/** The reader's own zone, or UTC with `tz=utc`. The server cannot know the first, so it always writes UTC. */
export function useClock(): Clock {
  const inBrowser = useSyncExternalStore(
    never,
    () => true,
    () => false,
  );
  if (useSearchParams().get("tz") === "utc" || !inBrowser) return UTC;
  local ??= clockOf(false);
  return local;
}

export function Time({ at, precision, dated }: { at: number; precision?: Precision; dated?: boolean }): ReactNode {
  const clock = useClock();
  return (
    <time dateTime={new Date(at).toISOString()} title={`${clock.full(at, "millisecond")} ${clock.zone}`}>
      {(dated ? clock.full : clock.time)(at, precision)}
    </time>
  );
}
