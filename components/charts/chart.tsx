"use client";

import clsx from "clsx";
import { type ReactNode, useDeferredValue, useMemo } from "react";
import { Definition } from "../definition";
import { Time } from "../view/clock";
import type { LinkSettings } from "../view/href";
import { DrillDownLink } from "../view/link";
import { indexAt, useCharted, useCursor } from "./group";
import { Overlay } from "./overlay";
import { Plot, type PlotProps } from "./plot";

export interface ChartProps extends PlotProps {
  title: string;
  about: string;
  /** The parameters that list the operations behind a point of the chart. */
  behind?: LinkSettings;
  /** This text replaces the chart when no value is above zero. */
  otherwise?: string;
  className?: string;
}

function CursorTime(): ReactNode {
  const charted = useCharted();
  const [cursor] = useCursor();
  const { from, to } = charted.window;
  return (
    <span className="ml-auto whitespace-nowrap text-muted text-xs">
      {cursor && <Time at={charted.timeline.t[indexAt(charted, cursor.at)] ?? from} dated={to - from > 86_400_000} />}
    </span>
  );
}

/** The legend also shows the values under the cursor, so that no tooltip covers the data. */
function Legend({ series, format, stacked, behind }: PlotProps & { behind: LinkSettings }): ReactNode {
  const charted = useCharted();
  const [cursor] = useCursor();
  return (
    <ul className="flex flex-wrap gap-x-1 text-xs">
      {series.map(({ key, label, color, dash, overStack, modelled, behind: own }) => {
        const isArea = stacked && !overStack;
        const entry = (
          <span className="inline-flex h-6 items-center gap-1">
            <svg aria-hidden="true" width={isArea ? 9 : 16} height={9}>
              <path d="M0 4.5h16" stroke={color} strokeWidth={isArea ? 9 : 2} strokeDasharray={dash} />
            </svg>
            <span className="text-muted">{label}</span>
            <span className="min-w-9 whitespace-nowrap font-medium">
              {cursor && format(charted.timeline.values[key]?.[indexAt(charted, cursor.at)] ?? null)}
            </span>
          </span>
        );
        return (
          <li key={key}>
            {modelled ? (
              entry
            ) : (
              <DrillDownLink window={charted.window} settings={{ ...behind, ...own }} className="figure inline-block">
                {entry}
              </DrillDownLink>
            )}
          </li>
        );
      })}
    </ul>
  );
}

export function Chart({ title, about, behind = {}, otherwise, className, series, ...plot }: ChartProps): ReactNode {
  const { values } = useCharted().timeline;
  const present = useMemo(() => series.filter(({ key }) => values[key]?.some(Boolean)), [series, values]);
  const shown = useMemo(() => series.filter((each) => !each.optional || present.includes(each)), [series, present]);
  // The main charts do not wait for the small ones.
  const drawn = useDeferredValue(true, Boolean(plot.tall || plot.wide));
  const height = plot.tall ? "h-52" : "h-36";
  return (
    <section aria-label={title} className={clsx("flex min-w-0 flex-col", className)}>
      <div className="flex items-center gap-1.5">
        <h2 className="truncate">{title}</h2>
        <Definition of={title}>{about}</Definition>
        <CursorTime />
      </div>
      {otherwise && present.length === 0 ? (
        <p className="mt-2 flex min-h-16 grow items-center justify-center bg-raised px-6 py-3 text-center text-muted">
          {otherwise}
        </p>
      ) : (
        <>
          <div className={clsx("relative", height)}>
            {drawn && <Plot series={shown} {...plot} />}
            <Overlay title={title} behind={behind} labelled={plot.tall} />
          </div>
          <Legend series={shown} behind={behind} {...plot} />
        </>
      )}
    </section>
  );
}
