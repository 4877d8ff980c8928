"use client";

import clsx from "clsx";
import { Repeat } from "lucide-react";
import type { ReactNode } from "react";
import type { Summary } from "@/lib/queries/core/summary";
import type { Window } from "@/lib/queries/core/window";
import { describeResubmits, isWorthSaying } from "@/lib/queries/resubmits/words";
import { ViewLink } from "../view/link";
import { useResubmitEstimate } from "./use-estimate";

export const SEARCHING = "Looking for users who tried again…";

export function ResubmitNote({ muted, children }: { muted?: boolean; children: ReactNode }): ReactNode {
  return (
    <div className={clsx("flex gap-2", muted && "text-muted")}>
      <Repeat aria-hidden className="mt-0.5 size-4 shrink-0 text-muted" />
      <p className="min-w-0 break-words">{children}</p>
    </div>
  );
}

/** The overview's sentence about users who tried again. */
export function ResubmitsLine({ window, summary }: { window: Window; summary: Summary }): ReactNode {
  const { answer, failure } = useResubmitEstimate(window, summary.demand);
  if (!isWorthSaying(summary, answer?.estimate)) return null;
  return (
    <ResubmitNote muted={!answer?.estimate}>
      {answer ? describeResubmits(answer) : failure ? `Resubmits could not be estimated: ${failure}` : SEARCHING}{" "}
      {answer && answer.examples.length > 0 && (
        <ViewLink to="/resubmits" settings={{ from: window.from, to: window.to }} className="link whitespace-nowrap">
          See examples
        </ViewLink>
      )}
    </ResubmitNote>
  );
}
