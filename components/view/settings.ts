"use client";

import { parseAsString, useQueryStates } from "nuqs";
import { DIMENSIONS } from "@/lib/ledger/dimensions";

/** Every setting that is kept in the URL. Here each value is plain text, and the server validates it. */
const NAMES = [
  "from",
  "to",
  ...DIMENSIONS,
  "layer",
  "tz",
  "paused",
  "split",
  "outcome",
  "with",
  "attemptOutcome",
  "error",
  "identity",
  "background",
  "service",
  "minAttempts",
  "when",
  "sort",
  "cursor",
  "order",
  "attempt",
  "by",
  "a",
  "b",
  "baseFrom",
  "baseTo",
  "q",
  "scan",
  "status",
  "messageId",
  "queue",
  "actor",
  "changes",
] as const;

export type SettingName = (typeof NAMES)[number];
export type SettingChanges = Partial<Record<SettingName, string | null>>;

const PARSERS = Object.fromEntries(NAMES.map((name) => [name, parseAsString])) as Record<
  SettingName,
  typeof parseAsString
>;

interface UrlSettings {
  settings: Record<SettingName, string | null>;
  /** Changes settings that need new data from the server. Any list goes back to its first page. */
  navigate(changes: SettingChanges): void;
  /** Changes settings that affect only how the same data is shown, so the server is not asked. */
  show(changes: SettingChanges): void;
}

export function useSettings(): UrlSettings {
  const [settings, set] = useQueryStates(PARSERS, { history: "push" });
  return {
    settings,
    navigate: (changes) => void set({ cursor: null, ...changes }, { shallow: false }),
    show: (changes) => void set(changes),
  };
}

/** Returns the settings for a window that covers a time range, widened to whole seconds. */
export const toWindowSettings = (from: number, to: number): SettingChanges => ({
  from: String(Math.floor(from / 1000) * 1000),
  to: String(Math.ceil(to / 1000) * 1000),
});
