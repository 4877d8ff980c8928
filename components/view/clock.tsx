"use client";

import { useSearchParams } from "next/navigation";
import { type ReactNode, useSyncExternalStore } from "react";

export type Precision = "minute" | "second" | "millisecond";

/** Formats and parses times in one time zone. Every time is in epoch milliseconds. */
export interface Clock {
  utc: boolean;
  /** The zone's short name, such as UTC or GMT+2. */
  zone: string;
  date(time: number): string;
  time(time: number, precision?: Precision): string;
  /** Formats the date and the time, in a form that `read` accepts. */
  full(time: number, precision?: Precision): string;
  /** Parses text such as `2026-03-01 14:00` in this zone. Returns undefined if the text is not a time. */
  read(text: string): number | undefined;
  /** Returns the milliseconds to add to a time to get this zone's wall-clock time. */
  offset(time: number): number;
}

const TIME_TEXT_LENGTHS: Record<Precision, number> = { minute: 5, second: 8, millisecond: 12 };

const readLocalZone = (): string =>
  new Intl.DateTimeFormat("en", { timeZoneName: "short" }).formatToParts().find(({ type }) => type === "timeZoneName")
    ?.value ?? "local";

function createClock(utc: boolean): Clock {
  const offset = (time: number): number => (utc ? 0 : -60_000 * new Date(time).getTimezoneOffset());
  const toWallClockText = (time: number): string => new Date(time + offset(time)).toISOString();
  const date: Clock["date"] = (time) => toWallClockText(time).slice(0, 10);
  const time: Clock["time"] = (at, precision = "second") =>
    toWallClockText(at).slice(11, 11 + TIME_TEXT_LENGTHS[precision]);
  return {
    utc,
    zone: utc ? "UTC" : readLocalZone(),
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

const UTC = createClock(true);
let localClock: Clock | undefined;

const subscribeToNothing = (): (() => void) => () => {};

/**
 * Returns a clock in the browser's time zone, or in UTC if the URL has `tz=utc`. The server cannot know the browser's
 * zone, so it always renders UTC.
 */
export function useClock(): Clock {
  const inBrowser = useSyncExternalStore(
    subscribeToNothing,
    () => true,
    () => false,
  );
  if (useSearchParams().get("tz") === "utc" || !inBrowser) return UTC;
  localClock ??= createClock(false);
  return localClock;
}

export function Time({ at, precision, dated }: { at: number; precision?: Precision; dated?: boolean }): ReactNode {
  const clock = useClock();
  return (
    <time dateTime={new Date(at).toISOString()} title={`${clock.full(at, "millisecond")} ${clock.zone}`}>
      {(dated ? clock.full : clock.time)(at, precision)}
    </time>
  );
}
