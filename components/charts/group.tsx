"use client";

import { createContext, type ReactNode, use, useMemo, useState } from "react";
import type { Timeline } from "@/lib/queries/core/timeline";
import type { Window } from "@/lib/queries/core/window";
import type { ReportedChange } from "@/lib/queries/overview/changes";

export interface Charted {
  window: Window;
  timeline: Timeline;
  changes?: ReportedChange[];
}

/** The time under the pointer, and where a drag began. */
export interface Cursor {
  at: number;
  from?: number;
}

const Data = createContext<Charted | undefined>(undefined);
const Pointer = createContext<[Cursor | undefined, (cursor: Cursor | undefined) => void]>([undefined, () => {}]);

export const useCharted = (): Charted => use(Data) as Charted;
export const useCursor = (): [Cursor | undefined, (cursor: Cursor | undefined) => void] => use(Pointer);

/** Returns the index in the timeline of the step that contains a time. */
export const indexAt = ({ timeline, window }: Charted, time: number): number =>
  Math.max(0, Math.min(timeline.t.length - 1, Math.floor((time - (timeline.t[0] ?? 0)) / window.stepMs)));

/**
 * Charts that share a window and a cursor. The data and the cursor are separate contexts, so that moving the cursor
 * redraws no series.
 */
export function ChartGroup({ window, timeline, changes, children }: Charted & { children: ReactNode }): ReactNode {
  const pointer = useState<Cursor>();
  const data = useMemo(() => ({ window, timeline, changes }), [window, timeline, changes]);
  return (
    <Data value={data}>
      <Pointer value={pointer}>{children}</Pointer>
    </Data>
  );
}
