"use client";

import clsx from "clsx";
import type { CSSProperties, KeyboardEvent, PointerEvent, ReactNode } from "react";
import { PROVISIONAL_MS } from "@/lib/queries/core/horizons";
import { useClock } from "../view/clock";
import type { LinkSettings } from "../view/href";
import { useOpenPage } from "../view/link";
import { toWindowSettings, useSettings } from "../view/settings";
import { indexAt, useCharted, useCursor } from "./group";
import { INSET } from "./plot";

/** A press that moves less than this share of the plot is a click. */
const CLICK = 0.012;

/**
 * Draws the cursor, the provisional edge and the marks of changes. A click lists the operations at that time, and a
 * drag zooms.
 */
export function Overlay({
  title,
  behind,
  labelled,
}: {
  title: string;
  behind: LinkSettings;
  labelled?: boolean;
}): ReactNode {
  const charted = useCharted();
  const { window, timeline, changes = [] } = charted;
  const { from, to, now, stepMs } = window;
  const [cursor, setCursor] = useCursor();
  const { navigate } = useSettings();
  const go = useOpenPage();
  const clock = useClock();

  const share = (time: number): number => Math.max(0, Math.min(1, (time - from) / (to - from)));
  const between = (a: number, b: number): CSSProperties => ({
    left: `${100 * share(Math.min(a, b))}%`,
    width: `${100 * Math.abs(share(a) - share(b))}%`,
  });
  const stepAt = (time: number): [number, number] => {
    const t = timeline.t[indexAt(charted, time)] ?? from;
    return [Math.max(from, t), Math.min(to, t + stepMs)];
  };
  const readPointerTime = ({ clientX, currentTarget }: PointerEvent): number => {
    const { left, width } = currentTarget.getBoundingClientRect();
    return from + Math.max(0, Math.min(1, (clientX - left) / width)) * (to - from);
  };
  const open = (time: number): void =>
    go("/operations", { ...toWindowSettings(...stepAt(time)), sort: "attempts", ...behind });

  const press = (event: PointerEvent): void => {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    // A finger cannot hover, so the first tap only places the cursor. A tap on the cursor then lists the operations.
    const placing =
      event.pointerType === "touch" &&
      Math.abs(share(readPointerTime(event)) - share(cursor?.at ?? -Infinity)) > 4 * CLICK;
    event.currentTarget.setAttribute("data-placing", String(placing));
    setCursor({ at: readPointerTime(event), from: readPointerTime(event) });
  };
  const release = (event: PointerEvent): void => {
    if (cursor?.from === undefined) return;
    const at = readPointerTime(event);
    setCursor({ at });
    if (Math.abs(share(at) - share(cursor.from)) > CLICK)
      navigate(toWindowSettings(Math.min(at, cursor.from), Math.max(at, cursor.from)));
    else if (event.currentTarget.getAttribute("data-placing") !== "true") open(at);
  };
  const key = (event: KeyboardEvent): void => {
    const move = { ArrowLeft: -stepMs, ArrowRight: stepMs }[event.key];
    if (move)
      setCursor({ at: Math.max(from, Math.min(to - 1, (cursor?.at ?? to) + move * (event.shiftKey ? 10 : 1))) });
    else if (event.key === "Enter" && cursor) open(cursor.at);
    else return;
    event.preventDefault();
  };

  return (
    <div
      role="slider"
      tabIndex={0}
      aria-label={`${title}: time`}
      aria-valuemin={from}
      aria-valuemax={to}
      aria-valuenow={Math.round(cursor?.at ?? to)}
      aria-valuetext={clock.full(cursor?.at ?? to)}
      className="absolute cursor-crosshair touch-pan-y select-none text-[11px] text-muted"
      style={INSET}
      onPointerDown={press}
      onPointerMove={(event) => setCursor({ at: readPointerTime(event), from: cursor?.from })}
      onPointerUp={release}
      onPointerCancel={() => setCursor(undefined)}
      onPointerLeave={({ pointerType }) => pointerType === "mouse" && setCursor(undefined)}
      onKeyDown={key}
    >
      {to > now - PROVISIONAL_MS && (
        <div className="hatched absolute inset-y-0 min-w-1 bg-page/15" style={between(now - PROVISIONAL_MS, to)}>
          {labelled && <span className="absolute right-0 bottom-full">provisional</span>}
        </div>
      )}
      {changes.map(({ t, service, what, to: value }, at) => (
        <div
          key={`${t} ${service} ${what} ${value}`}
          className="absolute inset-y-0 border-muted border-l border-dashed"
          style={between(t, t)}
        >
          {labelled && (
            <span
              className={clsx("absolute max-w-48 truncate bg-page/85 px-1", share(t) > 0.6 && "right-full")}
              style={{ top: 15 * (at % 4) }}
            >
              {service} {what} {value}
            </span>
          )}
        </div>
      ))}
      {cursor && (
        <div
          className="absolute inset-y-0 min-w-px bg-ink/25"
          style={cursor.from === undefined ? between(...stepAt(cursor.at)) : between(cursor.from, cursor.at)}
        />
      )}
    </div>
  );
}
