"use client";

import { usePathname } from "next/navigation";
import type { ReactNode } from "react";
import type { Window } from "@/lib/queries/core/window";
import { EmptyState } from "../empty-state";
import { Time } from "./clock";
import { FILTERS } from "./href";
import { ViewLink } from "./link";
import { useSettings } from "./settings";

/** Shown for a window that has no operations. It says why that may be, and links to a view that has some. */
export function EmptyWindow({
  window: { data, from, to, hasOnlyBackground },
  level,
}: {
  window: Window;
  level?: "h1";
}): ReactNode {
  const path = usePathname();
  const { settings } = useSettings();
  if (hasOnlyBackground)
    return (
      <EmptyState title="Only background work has arrived so far" level={level}>
        Every span so far is{" "}
        <ViewLink to="/operations" settings={{ background: "all" }} className="link">
          background work
        </ViewLink>
        , such as probes, which is not demand. Send a request to your application to see its first operation.
      </EmptyState>
    );
  if (!data)
    return (
      <EmptyState title="No spans have arrived yet" level={level}>
        <ViewLink to="/" className="link">
          Connect an application
        </ViewLink>{" "}
        to begin.
      </EmptyState>
    );

  const filtered = FILTERS.some((filter) => settings[filter] !== null) && data.from < to && data.to > from;
  return (
    <EmptyState
      title={filtered ? "No operation in this window matches the filters" : "No operation started in this window"}
      level={level}
    >
      The data runs from <Time at={data.from} dated /> to <Time at={data.to} dated />.{" "}
      <ViewLink
        to={path}
        className="link"
        settings={filtered ? Object.fromEntries(FILTERS.map((filter) => [filter, null])) : { from: null, to: null }}
      >
        {filtered ? "Remove the filters" : "Show the latest"}
      </ViewLink>
      .
    </EmptyState>
  );
}
