"use client";

import type { ReactNode } from "react";
import { formatDuration, formatLayer, plural } from "@/lib/format";
import { PROVISIONAL_MS } from "@/lib/queries/core/horizons";
import type { Window } from "@/lib/queries/core/window";
import type { AttemptItem } from "@/lib/queries/operations/attempt-items";
import type { Worklist } from "@/lib/queries/operations/uncertain";
import { attemptKey } from "../operation/rows";
import { Pager } from "../operations/pager";
import { OperationLink, OperationTags } from "../operations/table";
import { OutcomeLabel } from "../outcome";
import { Time } from "../view/clock";
import { toOperationTarget } from "../view/href";
import { ViewLink } from "../view/link";
import { Toolbar } from "../view/toolbar";
import { DecisionForm } from "./decision-form";
import { DecisionList } from "./decision-list";

function describeEvidence({ outcome, error, effect, startedAt, endedAt, finishedAt }: AttemptItem): string {
  const caller = `${error ?? "ended"} after ${formatDuration(endedAt - startedAt)}`;
  if (effect) return `${caller}; its effect was ${effect}`;
  if (outcome === "abandoned") return `${caller}; the callee succeeded`;
  if (outcome !== "uncertain") return caller;
  return `${caller}; ${finishedAt === null ? "no span from the callee" : "the callee's span does not show how it ended"}`;
}

function UncertainItem({ operation, evidence, moreEvidence }: Worklist["items"][number]): ReactNode {
  const [path, settings] = toOperationTarget(operation);
  return (
    <li className="flex flex-col gap-2 border-t py-4">
      <h2 className="flex flex-wrap items-baseline gap-x-3 break-all">
        {operation.name}
        <OperationLink operation={operation} className="link font-normal" />
        <span className="font-normal text-muted">
          <Time at={operation.startedAt} dated />
          {operation.tenant && `, ${operation.tenant}`}
        </span>
        <OperationTags operation={operation} />
      </h2>
      <p className="max-w-4xl break-words">{operation.explanation}</p>
      <ul className="flex flex-col gap-0.5">
        {evidence.map((attempt) => (
          <li key={attemptKey(attempt)}>
            <ViewLink
              to={path}
              settings={{ ...settings, attempt: attemptKey(attempt) }}
              className="figure inline-flex flex-wrap items-center gap-x-2"
            >
              <OutcomeLabel outcome={attempt.outcome} />
              <span className="break-all">
                {formatLayer(attempt)} {attempt.name}
              </span>
              <span className="text-muted">{describeEvidence(attempt)}</span>
            </ViewLink>
          </li>
        ))}
        {moreEvidence > 0 && <li className="text-muted">and {plural(moreEvidence, "more attempt")}</li>}
      </ul>
      <DecisionForm operation={operation} />
    </li>
  );
}

export function UncertainPage({
  window,
  worklist: { needingDecision, inFlight, items, next, recent },
}: {
  window: Window | null;
  worklist: Worklist;
}): ReactNode {
  return (
    <>
      <Toolbar window={window} />
      <div>
        <h1 className="font-medium">
          {needingDecision
            ? `${plural(needingDecision, "operation")} may have taken effect without the caller knowing`
            : inFlight
              ? "No operation needs a decision yet"
              : "No outcome is uncertain"}
        </h1>
        <p className="mt-1 text-muted">
          {needingDecision
            ? "Oldest first. Check each against the system that it wrote to, and record what you find. The totals follow."
            : "An operation is listed here when a write timed out or lost its connection, and no later try settled it."}
          {window && (
            <>
              {" "}
              This is one window:{" "}
              <ViewLink to="/uncertain" settings={{ from: null, to: null }} className="link">
                show all time
              </ViewLink>
              .
            </>
          )}
        </p>
        {inFlight > 0 && (
          <p className="mt-1 text-muted">
            <ViewLink to="/operations" settings={{ outcome: "uncertain", cursor: null }} className="link">
              {plural(inFlight, "uncertain operation")}
            </ViewLink>{" "}
            {inFlight === 1 ? "is" : "are"} still in flight, and not listed here. A retry or the callee's span may
            settle such an operation, so it needs a decision only after {formatDuration(PROVISIONAL_MS)} without
            activity.
          </p>
        )}
      </div>
      {items.length > 0 && (
        <ul>
          {items.map((item) => (
            <UncertainItem key={JSON.stringify(toOperationTarget(item.operation))} {...item} />
          ))}
        </ul>
      )}
      <Pager next={next} />
      {recent.length > 0 && <DecisionList decisions={recent} linked />}
    </>
  );
}
