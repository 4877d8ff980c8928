"use client";

import clsx from "clsx";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { formatCount } from "@/lib/format";
import { OPERATION_OUTCOMES, type OperationOutcome } from "@/lib/ledger/facts/outcomes";
import type { Sign } from "@/lib/ledger/measures/signs";
import { countBy } from "@/lib/queries/core/traits";
import type { Window } from "@/lib/queries/core/window";
import type { Layers } from "@/lib/queries/layers/layers";
import { OutcomeLabel, toShownOutcome } from "../outcome";
import { FilterChip, FilterPicker } from "../view/filter-picker";
import { buildHref } from "../view/href";
import { useSettings } from "../view/settings";

export const LIST_FILTERS = [
  "outcome",
  "with",
  "attemptOutcome",
  "error",
  "identity",
  "minAttempts",
  "when",
  "background",
  "service",
] as const;

const SIGN_LABELS: Record<Sign, string> = {
  retry: "a retry",
  timeout: "a timeout",
  refusal: "a refusal",
  waste: "a wasted attempt",
  workAfterDeadline: "work past its deadline",
  duplicateEffects: "duplicate effects",
  possibleDuplicates: "possible duplicates",
  conflict: "a conflicting fingerprint",
  degraded: "a degraded result",
  missingParent: "a missing parent",
  exhausted: "its retries used up",
  clientError: "a 4xx answer",
  hangUp: "a caller that hung up",
  unconfirmed: "a slow answer that may not have arrived",
  nestedRetry: "a retry under a retry",
  hopelessRetry: "a retry of a wrong request",
  retryWhileOpen: "a retry against an open breaker",
  outlasting: "a call that outlasts its caller",
  slow: "a call near its timeout",
};

const parseList = (setting: string | null): string[] => setting?.split(",") ?? [];
const toggleInList = (setting: string | null, value: string): string | null =>
  (parseList(setting).includes(value)
    ? parseList(setting).filter((each) => each !== value)
    : [...parseList(setting), value]
  ).join() || null;

export function ListFilters({
  window,
  counts,
}: {
  window: Window;
  counts: Partial<Record<OperationOutcome, number>>;
}): ReactNode {
  const current = useSearchParams();
  const { settings, navigate } = useSettings();
  const outcomes = parseList(settings.outcome);
  const chips = [
    ["attemptOutcome", "an attempt", settings.attemptOutcome],
    ["identity", "identity", settings.identity],
    ["service", "service", settings.service],
    ["when", "also", settings.when === "active" ? "those that started earlier" : null],
  ] as const;

  return (
    <div className="flex flex-wrap items-center gap-1.5">
      {OPERATION_OUTCOMES.filter((outcome) => counts[outcome] || outcomes.includes(outcome)).map((outcome) => (
        <button
          key={outcome}
          type="button"
          aria-pressed={outcomes.includes(outcome)}
          className={clsx("control", outcomes.includes(outcome) && "border-accent bg-raised")}
          onClick={() => navigate({ outcome: toggleInList(settings.outcome, outcome) })}
        >
          <OutcomeLabel outcome={toShownOutcome(outcome, settings.background)} />{" "}
          <span className="text-muted">{formatCount(counts[outcome] ?? 0)}</span>
        </button>
      ))}
      <select
        aria-label="With"
        className="field w-24 text-muted"
        value=""
        onChange={({ target }) => navigate({ with: toggleInList(settings.with, target.value) })}
      >
        <option value="">With…</option>
        {Object.entries(SIGN_LABELS).map(([sign, label]) => (
          <option key={sign} value={sign}>
            {label}
          </option>
        ))}
      </select>
      <input
        key={settings.minAttempts}
        type="number"
        min={1}
        aria-label="Least attempts"
        placeholder="Least attempts"
        className="field w-36"
        defaultValue={settings.minAttempts ?? ""}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
        onBlur={({ target: { value } }) =>
          value !== (settings.minAttempts ?? "") && navigate({ minAttempts: value || null })
        }
      />
      <FilterPicker<Layers>
        name="error"
        chosen={settings.error}
        choices={{
          url: buildHref("/api/layers", { from: window.from, to: window.to }, current),
          read: ({ layers }) =>
            countBy(
              layers.flatMap(({ errors }) => errors),
              ({ name }) => name,
              ({ count }) => count,
            ),
        }}
        onChoose={(error) => navigate({ error })}
      />
      {parseList(settings.with).map((sign) => (
        <FilterChip
          key={sign}
          name="with"
          value={SIGN_LABELS[sign as Sign] ?? sign}
          onRemove={() => navigate({ with: toggleInList(settings.with, sign) })}
        />
      ))}
      {settings.background && (
        <FilterChip
          name="background"
          value={settings.background}
          onRemove={() => navigate({ background: null, service: null })}
        />
      )}
      {chips.map(
        ([setting, name, value]) =>
          value && (
            <FilterChip key={setting} name={name} value={value} onRemove={() => navigate({ [setting]: null })} />
          ),
      )}
    </div>
  );
}
