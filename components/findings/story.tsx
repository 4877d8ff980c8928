"use client";

import clsx from "clsx";
import type { ReactNode } from "react";
import type { DiagnosedIncident, StoryEvent } from "@/lib/findings/incidents/incidents";
import { capitalise, plural } from "@/lib/format";
import type { Window } from "@/lib/queries/core/window";
import { Time } from "../view/clock";

function Events({ story, window }: { story: StoryEvent[]; window: Window }): ReactNode {
  const dated = window.to - window.from > 86_400_000;
  return (
    <ol className="grid grid-cols-[auto_auto_minmax(0,1fr)] gap-x-3 gap-y-1">
      {story.map(({ at, kind, text }, place) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the time and the text of an event change as data arrives
        <li key={place} className="col-span-3 grid grid-cols-subgrid">
          <span className="whitespace-nowrap text-muted">
            <Time at={at} dated={dated} />
          </span>
          <span className={clsx(kind === "cause" ? "font-semibold" : "text-muted")}>{capitalise(kind)}</span>
          <span className="break-words">{text}</span>
        </li>
      ))}
    </ol>
  );
}

/** Tells the incident that the headline describes. The stories of the other incidents are folded away. */
export function Stories({ incidents, window }: { incidents: DiagnosedIncident[]; window: Window }): ReactNode {
  const [first, ...others] = incidents.filter(({ story }) => story.length > 0);
  // One event alone would only repeat the headline.
  if (!first || first.story.length + others.length < 2) return null;
  return (
    <section aria-label="What happened" className="border-t py-2.5 only:grow xl:w-2/5 xl:shrink-0">
      <h2 className="mb-1">What happened</h2>
      <Events story={first.story} window={window} />
      {(first.from < window.from || (first.to ?? 0) > window.to) && (
        <p className="mt-1 text-muted text-xs">The figures of harm count only this window.</p>
      )}
      {others.length > 0 && (
        <details className="mt-2">
          <summary className="text-muted text-xs">{plural(others.length, "other incident")}</summary>
          {others.map(({ from, cause, story }) => (
            <div key={`${from} ${cause}`} className="mt-2 border-t pt-2">
              <Events story={story} window={window} />
            </div>
          ))}
        </details>
      )}
    </section>
  );
}
