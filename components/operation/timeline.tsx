"use client";

import { useWindowVirtualizer } from "@tanstack/react-virtual";
import clsx from "clsx";
import { type ReactNode, useLayoutEffect, useMemo, useRef, useState } from "react";
import { formatCount, formatDuration, formatLayer, plural } from "@/lib/format";
import type { AttemptItem } from "@/lib/queries/operations/attempt-items";
import { OutcomeLabel } from "../outcome";
import { attemptKey, buildTimelineRows, type TimelineRow } from "./rows";
import { AttemptTrack, MARKS, type PlaceOnTimeline } from "./track";

const ROW_HEIGHT = 28;
const LABEL_COLUMN_CLASSES = "w-[46%] shrink-0 sm:w-80";

interface TimelineProps {
  attempts: AttemptItem[];
  startedAt: number;
  deadline: number | null;
  selected: string | null;
  onSelect(key: string): void;
}

/**
 * Returns the time range to draw. It includes the deadline only if the attempts still get at least a third of the
 * width.
 */
function chooseTimeRange({
  attempts,
  startedAt,
  deadline,
}: Pick<TimelineProps, "attempts" | "startedAt" | "deadline">): [number, number] {
  const to = attempts.reduce(
    (last, { endedAt, finishedAt }) => Math.max(last, endedAt, finishedAt ?? 0),
    startedAt + 0.001,
  );
  const shown = deadline !== null && deadline - startedAt <= 3 * (to - startedAt) ? Math.max(to, deadline) : to;
  return [startedAt, shown + (shown - startedAt) * 0.02];
}

/** Returns round offsets for the ticks of an axis that is `length` milliseconds long. */
function chooseTicks(length: number): number[] {
  const unit = [3_600_000, 60_000].find((each) => length >= 3 * each) ?? 1;
  const magnitude = 10 ** Math.floor(Math.log10(length / unit / 5));
  const step = unit * magnitude * ([1, 2, 5].find((factor) => length / (unit * magnitude * factor) <= 6) ?? 10);
  return Array.from({ length: Math.ceil((0.9 * length) / step) }, (_, at) => at * step);
}

function RowView({
  row,
  place,
  selected,
  onSelect,
}: { row: TimelineRow; place: PlaceOnTimeline } & Pick<TimelineProps, "selected" | "onSelect">): ReactNode {
  const indent = { paddingLeft: 8 * Math.min(row.depth, 6) };
  if ("step" in row) {
    const first = row.step[0] as AttemptItem;
    return (
      <div className="flex h-full items-center gap-2 whitespace-nowrap border-t bg-raised pr-2" style={indent}>
        <h3 className="truncate pl-1 font-medium">{formatLayer(first)}</h3>
        <span className="truncate text-muted max-sm:hidden">{first.name}</span>
        <span className="text-muted text-xs">
          step {formatCount(first.step)}, {plural(row.step.length, "attempt")}
        </span>
      </div>
    );
  }
  const { attempt, ordinal } = row;
  const key = attemptKey(attempt);
  return (
    <button
      type="button"
      data-attempt={attempt.outcome}
      className={clsx("flex size-full text-left -outline-offset-2 hover:bg-raised", key === selected && "bg-raised")}
      onClick={() => onSelect(key)}
    >
      <span
        className={clsx(LABEL_COLUMN_CLASSES, "flex items-center gap-1.5 overflow-hidden whitespace-nowrap pr-2")}
        style={indent}
      >
        <span className="min-w-5 shrink-0 text-right text-muted text-xs">{formatCount(ordinal)}</span>
        <OutcomeLabel outcome={attempt.outcome} />
        {attempt.skewMs !== null && (
          <span
            className="tag border-watch text-watch"
            title={`It starts ${formatDuration(attempt.skewMs)} before what caused it`}
          >
            skew
          </span>
        )}
        <span className="truncate text-muted text-xs max-sm:hidden">
          {[attempt.error, attempt.kind, attempt.effect === "deduplicated" && attempt.effect]
            .filter(Boolean)
            .join(", ")}
        </span>
        <span className="ml-auto text-muted text-xs max-sm:hidden">
          {formatDuration(attempt.endedAt - attempt.startedAt)}
        </span>
      </span>
      <span className="relative grow overflow-hidden">
        <AttemptTrack attempt={attempt} place={place} />
      </span>
    </button>
  );
}

export function Timeline({ attempts, startedAt, deadline, selected, onSelect }: TimelineProps): ReactNode {
  const rows = useMemo(() => buildTimelineRows(attempts), [attempts]);
  const [from, to] = useMemo(() => chooseTimeRange({ attempts, startedAt, deadline }), [attempts, startedAt, deadline]);
  const list = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => setTop((list.current?.getBoundingClientRect().top ?? 0) + scrollY), []);
  const virtualizer = useWindowVirtualizer({
    count: rows.length,
    estimateSize: () => ROW_HEIGHT,
    overscan: 30,
    scrollMargin: top,
    initialRect: { width: 0, height: 900 },
  });

  const toPercent = (length: number): string => `${(100 * length) / (to - from)}%`;
  const place: PlaceOnTimeline = (start, end) => ({
    left: toPercent(start - from),
    width: end === undefined ? undefined : toPercent(end - start),
  });
  const deadlineShown = deadline !== null && deadline >= from && deadline <= to;

  return (
    <section aria-label="Attempts in time" className="min-w-0">
      <ul className="mb-2 flex flex-wrap gap-x-4 gap-y-1 text-muted text-xs">
        {Object.entries(MARKS).map(([name, classes]) => (
          <li key={name} className="flex items-center gap-1.5">
            <span
              className={clsx(
                classes,
                /size-| w-|border-l/.test(classes) || "w-4",
                name === "as the caller saw it" && "bg-(--useful)",
              )}
            />
            {name}
          </li>
        ))}
      </ul>
      <div className="sticky top-0 z-10 flex h-6 bg-page text-muted text-xs leading-6">
        <span className={LABEL_COLUMN_CLASSES}>Attempts, by step</span>
        <span className="relative grow">
          {chooseTicks(to - from).map((tick, at) => (
            <span
              key={tick}
              className={clsx("absolute whitespace-nowrap border-l pl-1", at % 2 && "max-sm:hidden")}
              style={place(from + tick)}
            >
              {tick ? formatDuration(tick) : 0}
            </span>
          ))}
        </span>
      </div>
      <div ref={list} className="relative border-b" style={{ height: virtualizer.getTotalSize() }}>
        {virtualizer.getVirtualItems().map(({ index }) => (
          <div key={index} className="absolute inset-x-0" style={{ top: index * ROW_HEIGHT, height: ROW_HEIGHT }}>
            <RowView row={rows[index] as TimelineRow} place={place} selected={selected} onSelect={onSelect} />
          </div>
        ))}
        {deadlineShown && (
          <div className="pointer-events-none absolute inset-0 flex">
            <span className={LABEL_COLUMN_CLASSES} />
            <span className="relative grow">
              <span data-mark="deadline" className={`absolute h-full! ${MARKS.deadline}`} style={place(deadline)} />
            </span>
          </div>
        )}
      </div>
    </section>
  );
}
