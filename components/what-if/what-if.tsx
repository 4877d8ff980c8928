"use client";

import { type ReactNode, useDeferredValue, useMemo, useState } from "react";
import { sum } from "@/lib/collections";
import { formatNumber, formatRate, formatShare, formatTimes } from "@/lib/format";
import type { PolicyChanges } from "@/lib/model/changes";
import { computeServedShare, findMismatch } from "@/lib/model/mismatch";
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
import { Assumptions } from "./assumptions";
import { PolicyControls } from "./controls";
import { NoPrediction } from "./no-prediction";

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
  const asItWas = useMemo(() => tryRun(model), [model]);
  const mismatch = typeof asItWas === "string" ? null : findMismatch(seeded, asItWas);
  const isChanged = !mismatch && JSON.stringify(applyChanges(model, deferredChanges)) !== JSON.stringify(model);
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
  const formatServedShare = (results: Pick<ModelRun, "demand" | "useful">): string =>
    formatShare(computeServedShare(results));
  return (
    <>
      <div className="flex flex-col gap-1">
        <h1 className="break-words font-medium">
          {typeof run === "string" || typeof asItWas === "string"
            ? `Not modelled: ${run}.`
            : mismatch
              ? "No prediction: the model cannot reproduce what was measured in this window."
              : isChanged
                ? `Modelled: with your changes, ${formatServedShare(run)} of all demand is served rather than ${formatServedShare(asItWas)}, on ${formatTimes(ratio(sum(run.attempts), sum(asItWas.attempts)))} the attempts.`
                : `Modelled as it was, ${formatServedShare(asItWas)} of all demand is served, against ${formatServedShare({ demand: model.demand, ...measured })} measured. Change a setting to see what it would have done.`}
        </h1>
        {seeded.exceedsFilter && (
          <p className="text-muted">
            These figures cover all the load, and not only the filtered operations, because all operations share the
            same workers and queues.
          </p>
        )}
      </div>
      {mismatch ? (
        <NoPrediction mismatch={mismatch} />
      ) : (
        <PolicyControls model={model} changes={changes} onChange={change} />
      )}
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
