"use client";

import clsx from "clsx";
import type { ReactNode } from "react";
import { formatLayer } from "@/lib/format";
import { toLayerParameter } from "@/lib/ledger/facts/layer";
import type { PolicyChanges } from "@/lib/model/changes";
import { applyChanges, JITTERS, type Model, type ModelLayer, type Policy } from "@/lib/model/model";

interface NumberSetting {
  label: string;
  min: number;
  max: number;
  /** If true, the value is a share that is typed as a percentage. */
  share?: boolean;
  /** If true, the field may be left blank, which means that there is no limit. */
  optional?: boolean;
}

const NUMBER_SETTINGS = {
  attempts: { label: "Attempts", min: 1, max: 20 },
  budget: { label: "Retry budget, %", min: 0, max: 10_000, share: true, optional: true },
  backoffMs: { label: "Backoff, ms", min: 0, max: 1e9 },
  timeoutMs: { label: "Timeout, ms", min: 1, max: 1e9, optional: true },
  workers: { label: "Workers", min: 1, max: 1e7, optional: true },
  queueLimit: { label: "Queue bound", min: 0, max: 1e9, optional: true },
} satisfies Partial<Record<keyof Policy, NumberSetting>>;

const LABEL_CLASSES = "flex flex-col gap-1 text-muted text-xs";
const chooseFieldClasses = (isChanged: boolean): string =>
  clsx("field w-full text-ink text-sm", isChanged && "border-accent bg-raised font-semibold");

function NumberField({
  setting,
  value,
  original,
  onChange,
}: {
  setting: NumberSetting;
  value: number | null;
  original: number | null;
  onChange(value: number | null): void;
}): ReactNode {
  const { label, min, max, share, optional } = setting;
  const scale = share ? 100 : 1;
  const shown = value === null ? "" : String(Math.round(value * scale));
  const commit = (input: HTMLInputElement): void => {
    if (input.value === shown) return;
    if (input.value !== "") onChange(Math.min(max, Math.max(min, Math.round(input.valueAsNumber))) / scale);
    else onChange(optional ? null : original);
  };
  return (
    <label className={LABEL_CLASSES}>
      {label}
      <input
        key={shown}
        type="number"
        min={min}
        max={max}
        placeholder={optional ? "none" : ""}
        defaultValue={shown}
        className={chooseFieldClasses(value !== original)}
        onBlur={({ target }) => commit(target)}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && commit(currentTarget)}
      />
    </label>
  );
}

const ROW_CLASSES =
  "grid grid-cols-3 items-end gap-x-3 gap-y-2 border-t py-2.5 sm:grid-cols-4 lg:grid-cols-[minmax(10rem,2fr)_repeat(8,minmax(0,1fr))]";
const NAME_CLASSES = "col-span-full break-words font-medium lg:col-span-1 lg:pb-1.5";

function LayerControls({
  layer,
  original,
  onChange,
}: {
  layer: ModelLayer;
  original: ModelLayer;
  onChange(change: Partial<Policy>): void;
}): ReactNode {
  const renderNumberField = (name: keyof typeof NUMBER_SETTINGS): ReactNode => (
    <NumberField
      setting={NUMBER_SETTINGS[name]}
      value={layer[name]}
      original={original[name]}
      onChange={(value) => onChange({ [name]: value })}
    />
  );
  return (
    <fieldset aria-label={formatLayer(layer)} className={ROW_CLASSES}>
      <span className={NAME_CLASSES}>{formatLayer(layer)}</span>
      {renderNumberField("attempts")}
      {renderNumberField("budget")}
      {renderNumberField("backoffMs")}
      <label className={LABEL_CLASSES}>
        Jitter
        <select
          className={chooseFieldClasses(layer.jitter !== original.jitter)}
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
      {renderNumberField("timeoutMs")}
      {renderNumberField("workers")}
      {renderNumberField("queueLimit")}
      <label className={LABEL_CLASSES}>
        Past deadline
        <select
          className={chooseFieldClasses(layer.dropsExpired !== original.dropsExpired)}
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

export function PolicyControls({
  model,
  changes,
  onChange,
}: {
  model: Model;
  changes: PolicyChanges;
  onChange(changes: PolicyChanges): void;
}): ReactNode {
  const changedModel = applyChanges(model, changes);
  const changeLayer = (at: number, change: Partial<Policy>): void =>
    onChange({
      ...changes,
      layers: model.layers.map((_, index) => ({ ...changes.layers[index], ...(index === at && change) })),
    });
  return (
    <div className="border-b">
      {changedModel.layers.map((layer, at) => (
        <LayerControls
          key={toLayerParameter(layer)}
          layer={layer}
          original={model.layers[at] as ModelLayer}
          onChange={(change) => changeLayer(at, change)}
        />
      ))}
      <fieldset aria-label="At the edge" className={ROW_CLASSES}>
        <span className={NAME_CLASSES}>At the edge</span>
        <NumberField
          setting={{ label: "Shed, %", min: 0, max: 100, share: true }}
          value={changedModel.shed}
          original={0}
          onChange={(shed) => onChange({ ...changes, shed: shed ?? 0 })}
        />
        <NumberField
          setting={{ label: "Deadline, ms", min: 1, max: 1e9, optional: true }}
          value={changedModel.deadlineMs}
          original={model.deadlineMs}
          onChange={(deadlineMs) => onChange({ ...changes, deadlineMs })}
        />
        <button type="button" className="control -col-start-2 justify-center" onClick={() => onChange({ layers: [] })}>
          Reset
        </button>
      </fieldset>
    </div>
  );
}
