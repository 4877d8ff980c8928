"use client";

import { type ReactNode, useDeferredValue, useMemo, useState } from "react";
import { sum } from "@/lib/collections";
import { formatNumber, formatRate, formatShare, formatTimes } from "@/lib/format";
import type { PolicyChanges } from "@/lib/model/changes";
import { applyChanges, type Model, type ModelRun } from "@/lib/model/model";
import { runScaled } from "@/lib/model/scale";
import type { SeededModel } from "@/lib/model/what-if";
import { ratio } from "@/lib/queries/core/counts";
import type { Window } from "@/lib/queries/core/window";
import { Chart } from "../charts/chart";
import { ChartGroup } from "../charts/group";
import { ATTEMPTS, type ChartSeries, INK } from "../charts/series";
import { OUTCOME_STYLES } from "../outcome";
import { useSettings } from "../view/settings";
import { WarningBanner } from "../warning-banner";
import { Assumptions } from "./assumptions";
import { PolicyControls } from "./controls";

/** The page shows a warning if the model differs from the measured result by more than this share. */
const MAX_TRUSTED_ERROR = 0.15;

/** Runs the model. If the model cannot be run, returns the reason as text. */
function tryRun(model: Model): ModelRun | string {
  try {
    return runScaled(model);
  } catch (error) {
    if (error instanceof RangeError) return error.message;
    throw error;
  }
}

const buildSeries = (measure: keyof ModelRun, color: string, isChanged: boolean): ChartSeries[] => [
  ...(measure === "waiting" ? [] : [{ key: `measured.${measure}`, label: "measured", color }]),
  { key: `asItWas.${measure}`, label: "modelled as it was", color: "var(--muted)", dash: "2 3", modelled: true },
  ...(isChanged
    ? [{ key: `changed.${measure}`, label: "modelled with your changes", color: INK, dash: "6 3", modelled: true }]
    : []),
];

export function WhatIf({
  seeded,
  window,
  initial,
}: {
  seeded: SeededModel;
  window: Window;
  initial: PolicyChanges;
}): ReactNode {
  const { from, model, measured } = seeded;
  const { show } = useSettings();
  const [changes, setChanges] = useState(initial);
  const deferredChanges = useDeferredValue(changes);
  const isChanged = JSON.stringify(applyChanges(model, deferredChanges)) !== JSON.stringify(model);
  const asItWas = useMemo(() => tryRun(model), [model]);
  const run = useMemo(
    () => (isChanged ? tryRun(applyChanges(model, deferredChanges)) : asItWas),
    [isChanged, asItWas, model, deferredChanges],
  );
  const charted = useMemo(() => {
    const values = Object.entries({ measured, asItWas, changed: run }).flatMap(([name, result]) =>
      typeof result === "string" ? [] : Object.entries(result).map(([measure, rates]) => [`${name}.${measure}`, rates]),
    );
    const t = model.demand.map((_, step) => from + step * model.stepMs);
    return {
      window: { ...window, from, to: from + t.length * model.stepMs, stepMs: model.stepMs },
      timeline: { t, values: Object.fromEntries(values) },
    };
  }, [asItWas, from, measured, model, run, window]);

  const change = (next: PolicyChanges): void => {
    setChanges(next);
    show({ changes: JSON.stringify(next) });
  };
  const formatServedShare = ({ useful }: Pick<ModelRun, "useful">): string =>
    formatShare(ratio(Math.min(sum(useful), sum(model.demand)), sum(model.demand)));
  const error =
    typeof asItWas === "string"
      ? 0
      : Math.abs(sum(asItWas.useful) - sum(measured.useful)) / Math.max(sum(measured.useful), sum(model.demand) / 10);
  return (
    <>
      <h1 className="break-words font-medium">
        {typeof run === "string" || typeof asItWas === "string"
          ? `Not modelled: ${run}.`
          : isChanged
            ? `Modelled: with your changes, ${formatServedShare(run)} of all demand is served rather than ${formatServedShare(asItWas)}, on ${formatTimes(ratio(sum(run.attempts), sum(asItWas.attempts)))} the attempts.`
            : `Modelled as it was, ${formatServedShare(asItWas)} of all demand is served, against ${formatServedShare(measured)} measured. Change a setting to see what it would have done.`}
      </h1>
      {error > MAX_TRUSTED_ERROR && (
        <WarningBanner>
          With nothing changed, the model's useful results are {formatShare(error)} off what was measured. Something
          that it leaves out matters here, so take it as a direction and not as a figure.
        </WarningBanner>
      )}
      <PolicyControls model={model} changes={changes} onChange={change} />
      <ChartGroup {...charted}>
        <div className="grid gap-6 lg:grid-cols-2">
          <Chart
            tall
            title="Useful results"
            about="By when each was completed. Only the solid line was measured."
            format={formatRate}
            series={buildSeries("useful", OUTCOME_STYLES.useful.color, isChanged)}
          />
          <Chart
            tall
            title="Attempts"
            about="The measured line counts every layer, and the model only those above."
            format={formatRate}
            series={buildSeries("attempts", ATTEMPTS, isChanged)}
          />
          <Chart
            title="Waiting in queues, modelled"
            about="At the end of each step, in all the modelled layers."
            format={formatNumber}
            otherwise="Nothing waits in the model."
            series={buildSeries("waiting", INK, isChanged)}
          />
          <Assumptions seeded={seeded} />
        </div>
      </ChartGroup>
    </>
  );
}
