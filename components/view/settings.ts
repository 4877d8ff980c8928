"use client";

import { parseAsString, useQueryStates } from "nuqs";
import { DIMENSIONS } from "@/lib/ledger/dimensions";

/** Every setting that lives in the URL. The server checks their values; here they are text. */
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
  /** For what the server must answer afresh. Any list starts again from its top. */
  ask(changes: SettingChanges): void;
  /** For what changes only how the same data is shown. */
  show(changes: SettingChanges): void;
}

export function useSettings(): UrlSettings {
  const [settings, set] = useQueryStates(PARSERS, { history: "push" });
  return {
    settings,
    ask: (changes) => void set({ cursor: null, ...changes }, { shallow: false }),
    show: (changes) => void set(changes),
  };
}

export const spanning = (from: number, to: number): SettingChanges => ({
  from: String(Math.floor(from / 1000) * 1000),
  to: String(Math.ceil(to / 1000) * 1000),
});
