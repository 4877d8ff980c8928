"use client";

import * as Popover from "@radix-ui/react-popover";
import { Clock as ClockIcon } from "lucide-react";
import { type FormEvent, type ReactNode, useState } from "react";
import { formatDuration } from "@/lib/format";
import { type Clock, useClock } from "./clock";

export const PRESETS = {
  "1m": "1 minute",
  "5m": "5 minutes",
  "15m": "15 minutes",
  "1h": "hour",
  "6h": "6 hours",
  "24h": "24 hours",
  "7d": "7 days",
  "30d": "30 days",
};

export interface PickedPeriod {
  from: number;
  to: number;
}

export function describePeriod({ from, to }: PickedPeriod, clock: Clock): string {
  return `${clock.full(from)} to ${clock.date(from) === clock.date(to) ? clock.time(to) : clock.full(to)}`;
}

/**
 * Returns text such as "Last 15 min". It rounds down, because a rolling window is up to one step longer than was asked
 * for.
 */
export const describeRolling = ({ from, to, stepMs }: PickedPeriod & { stepMs: number }): string =>
  `Last ${formatDuration(Math.floor((to - from - 1) / stepMs) * stepMs)}`;

interface TimePickerProps {
  label: string;
  period: PickedPeriod | null;
  /** `from` and `to` are both null when the page's default window is picked. */
  onPick(from: string | null, to: string | null): void;
  presets?: boolean;
}

export function TimePicker({ label, period, onPick, presets = true }: TimePickerProps): ReactNode {
  const clock = useClock();
  const [open, setOpen] = useState(false);
  const [problem, setProblem] = useState("");
  const pick: TimePickerProps["onPick"] = (from, to) => {
    setOpen(false);
    setProblem("");
    onPick(from, to);
  };
  const apply = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const [from, to] = ["from", "to"].map((name) => {
      const text = String(form.get(name)).trim();
      return /^now(?:-\d+[smhdw])?$/.test(text) ? text : clock.read(text);
    });
    if (!from || !to) setProblem("Write a time as 2026-03-01 14:00, or as now-15m.");
    else if (Number(from) >= Number(to)) setProblem("The start must be before the end.");
    else pick(String(from), String(to));
  };

  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger className="control max-w-full">
        <ClockIcon aria-hidden className="size-3.5 shrink-0" />
        <span className="truncate">{label}</span>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label="Choose a window"
          align="start"
          sideOffset={4}
          collisionPadding={8}
          className="panel flex w-72 flex-col gap-3 p-3 text-sm"
        >
          {presets && (
            <div className="-mx-1 grid grid-cols-2">
              {Object.entries(PRESETS).map(([length, text]) => (
                <button
                  key={length}
                  type="button"
                  className="choice hover:bg-raised"
                  onClick={() => pick(`now-${length}`, null)}
                >
                  Last {text}
                </button>
              ))}
              <button type="button" className="choice hover:bg-raised" onClick={() => pick(null, "now")}>
                All data
              </button>
              <button type="button" className="choice hover:bg-raised" onClick={() => pick(null, null)}>
                Automatic
              </button>
            </div>
          )}
          <form className="flex flex-col gap-2" onSubmit={apply}>
            {(["from", "to"] as const).map((name) => (
              <label key={name} className="flex items-center gap-2">
                <span className="w-10 text-muted capitalize">{name}</span>
                <input
                  name={name}
                  className="field grow"
                  autoComplete="off"
                  defaultValue={period ? clock.full(period[name]) : ""}
                />
              </label>
            ))}
            {problem && (
              <p role="alert" className="text-harm">
                {problem}
              </p>
            )}
            <button type="submit" className="control self-end">
              Apply, in {clock.zone}
            </button>
          </form>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
