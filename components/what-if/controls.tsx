"use client";

import clsx from "clsx";
import type { ReactNode } from "react";
import { formatLayer } from "@/lib/format";
import type { PolicyChanges } from "@/lib/model/changes";
import { changed, JITTERS, type Model, type ModelLayer, type Policy } from "@/lib/model/model";

interface Setting {
  label: string;
  least: number;
  most: number;
  /** It is typed as a percentage. */
  share?: boolean;
  /** A blank means that there is no limit. */
  optional?: boolean;
}

const NUMBERS = {
  attempts: { label: "Attempts", least: 1, most: 20 },
  budget: { label: "Retry budget, %", least: 0, most: 10_000, share: true, optional: true },
  backoffMs: { label: "Backoff, ms", least: 0, most: 1e9 },
  timeoutMs: { label: "Timeout, ms", least: 1, most: 1e9, optional: true },
  workers: { label: "Workers", least: 1, most: 1e7, optional: true },
  queueLimit: { label: "Queue bound", least: 0, most: 1e9, optional: true },
} satisfies Partial<Record<keyof Policy, Setting>>;

const LABEL = "flex flex-col gap-1 text-muted text-xs";
const fieldOf = (altered: boolean): string =>
  clsx("field w-full text-ink text-sm", altered && "border-accent bg-raised font-semibold");

function NumberField({
  setting,
  value,
  was,
  onChange,
}: {
  setting: Setting;
  value: number | null;
  was: number | null;
  onChange(value: number | null): void;
}): ReactNode {
  const { label, least, most, share, optional } = setting;
  const scale = share ? 100 : 1;
  const shown = value === null ? "" : String(Math.round(value * scale));
  const commit = (input: HTMLInputElement): void => {
    if (input.value === shown) return;
    if (input.value !== "") onChange(Math.min(most, Math.max(least, Math.round(input.valueAsNumber))) / scale);
    else onChange(optional ? null : was);
  };
  return (
    <label className={LABEL}>
      {label}
      <input
        key={shown}
        type="number"
        min={least}
        max={most}
        placeholder={optional ? "none" : ""}
        defaultValue={shown}
        className={fieldOf(value !== was)}
        onBlur={({ target }) => commit(target)}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && commit(currentTarget)}
      />
    </label>
  );
}

const ROW =
  "grid grid-cols-3 items-end gap-x-3 gap-y-2 border-t py-2.5 sm:grid-cols-4 lg:grid-cols-[minmax(10rem,2fr)_repeat(8,minmax(0,1fr))]";
const NAME = "col-span-full break-words font-medium lg:col-span-1 lg:pb-1.5";

function LayerControls({
  layer,
  was,
  onChange,
}: {
  layer: ModelLayer;
  was: ModelLayer;
  onChange(change: Partial<Policy>): void;
}): ReactNode {
  const number = (name: keyof typeof NUMBERS): ReactNode => (
    <NumberField
      setting={NUMBERS[name]}
      value={layer[name]}
      was={was[name]}
      onChange={(value) => onChange({ [name]: value })}
    />
  );
  return (
    <fieldset aria-label={formatLayer(layer)} className={ROW}>
      <span className={NAME}>{formatLayer(layer)}</span>
      {number("attempts")}
      {number("budget")}
      {number("backoffMs")}
      <label className={LABEL}>
        Jitter
        <select
          className={fieldOf(layer.jitter !== was.jitter)}
          value={layer.jitter}
          onChange={({ target }) => onChange({ jitter: target.value as Policy["jitter"] })}
        >
          {JITTERS.map((jitter) => (
            <option key={jitter} value={jitter}>
              {jitter === "some" ? "10%" : jitter}
            </option>
          ))}
        </select>
      </label>
      {number("timeoutMs")}
      {number("workers")}
      {number("queueLimit")}
      <label className={LABEL}>
        Past deadline
        <select
          className={fieldOf(layer.dropsExpired !== was.dropsExpired)}
          value={layer.dropsExpired ? "drop" : "serve"}
          onChange={({ target }) => onChange({ dropsExpired: target.value === "drop" })}
        >
          <option>serve</option>
          <option>drop</option>
        </select>
      </label>
    </fieldset>
  );
}

export function Controls({
  model,
  changes,
  onChange,
}: {
  model: Model;
  changes: PolicyChanges;
  onChange(changes: PolicyChanges): void;
}): ReactNode {
  const now = changed(model, changes);
  const changeLayer = (at: number, change: Partial<Policy>): void =>
    onChange({
      ...changes,
      layers: model.layers.map((_, index) => ({ ...changes.layers[index], ...(index === at && change) })),
    });
  return (
    <div className="border-b">
      {now.layers.map((layer, at) => (
        <LayerControls
          key={formatLayer(layer)}
          layer={layer}
          was={model.layers[at] as ModelLayer}
          onChange={(change) => changeLayer(at, change)}
        />
      ))}
      <fieldset aria-label="At the edge" className={ROW}>
        <span className={NAME}>At the edge</span>
        <NumberField
          setting={{ label: "Shed, %", least: 0, most: 100, share: true }}
          value={now.shed}
          was={0}
          onChange={(shed) => onChange({ ...changes, shed: shed ?? 0 })}
        />
        <NumberField
          setting={{ label: "Deadline, ms", least: 1, most: 1e9, optional: true }}
          value={now.deadlineMs}
          was={model.deadlineMs}
          onChange={(deadlineMs) => onChange({ ...changes, deadlineMs })}
        />
        <button type="button" className="control -col-start-2 justify-center" onClick={() => onChange({ layers: [] })}>
          Reset
        </button>
      </fieldset>
    </div>
  );
}
