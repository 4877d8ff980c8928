"use client";

import clsx from "clsx";
import type { ReactNode } from "react";
import type { DeadLetterSummary, QueueRow } from "@/lib/dead-letters/audit/summary";
import { formatCount, formatDuration, plural, UNKNOWN } from "@/lib/format";
import { HorizontalScroll } from "../horizontal-scroll";
import { Time } from "../view/clock";
import { ConfirmButton, TextField } from "../view/confirm";
import { WarningBanner } from "../warning-banner";
import { FilterLink } from "./filter-link";

const AGES = ["Age < 1 h", "1–4 h", "4–24 h", "1–7 d", "> 7 d"];

function Custody({
  queue,
  action,
  children,
}: {
  queue: string;
  action: "take" | "return";
  children: ReactNode;
}): ReactNode {
  const label = action === "take" ? "Take custody" : "Return to the broker";
  return (
    <ConfirmButton
      label={label}
      title={`${label}: ${queue}`}
      className="link"
      onConfirm={(fields, send, done) => send("/api/dead-letters/custody", { ...fields, queue, action }, done)}
    >
      <p>{children}</p>
      <TextField label="Note, if any" />
    </ConfirmButton>
  );
}

/** Explains why a queue's figures are incomplete, and what to do about it. */
export function SourceNotice({ queue, source }: QueueRow): ReactNode {
  if (!source) return null;
  const { task, failure, unread, depth, checkedAt, needsCustody } = source;
  if (task?.state === "waiting" || task?.state === "running")
    return (
      <WarningBanner>
        {task.actor} is {task.kind === "take" ? "taking custody of" : "returning"} {queue}:{" "}
        {plural(task.count, "message")} so far.
      </WarningBanner>
    );
  return (
    <>
      {failure && (
        <WarningBanner>
          {queue} cannot be read: {failure}.{" "}
          {checkedAt && (
            <>
              Its figures are from <Time at={checkedAt} dated />.
            </>
          )}
        </WarningBanner>
      )}
      {task?.failure && (
        <WarningBanner>
          {task.kind === "take" ? "Taking custody of" : "Returning"} {queue} stopped after{" "}
          {plural(task.count, "message")}, and none is lost: {task.failure}.
        </WarningBanner>
      )}
      {unread && !!depth && (
        <WarningBanner>
          The broker holds {plural(depth, "message")} in {queue} that Goodput may not have read: {unread}.{" "}
          {needsCustody && (
            <Custody queue={queue} action="take">
              Each message is stored here, encrypted, and only then removed from the broker. This data directory and its
              key then hold the only copy. You can return them at any time.
            </Custody>
          )}
        </WarningBanner>
      )}
    </>
  );
}

export function Queues({
  summary: { queues, dueBefore, undated: allUndated },
  now,
}: {
  summary: DeadLetterSummary;
  now: number;
}): ReactNode {
  const count = (value: number): ReactNode => (
    <span className={clsx(value === 0 && "text-muted")}>{formatCount(value)}</span>
  );
  const late = (value: number, settings: Record<string, string | number>): ReactNode =>
    value === 0 ? (
      count(0)
    ) : (
      <FilterLink settings={settings} className="figure font-medium text-harm">
        {formatCount(value)}
      </FilterLink>
    );
  return (
    <HorizontalScroll label="Queues">
      <table className="ledger">
        <thead>
          <tr>
            {[
              "Queue",
              "Open",
              "Broker",
              "In custody",
              "Oldest",
              ...AGES,
              ...(allUndated.depth > 0 ? ["Age unknown"] : []),
              "Day’s inflow",
              "Outflow",
              "Unclaimed too long",
              "Unresolved too long",
            ].map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {queues.map(({ queue, depth, source, inCustody, oldestAt, ages, inflow, outflow, undated, overdue }) => (
            <tr key={queue}>
              <td>
                <FilterLink
                  settings={{ queue }}
                  className="figure inline-block max-w-64 truncate align-bottom font-medium"
                >
                  {queue}
                </FilterLink>{" "}
                <span className="tag">{source?.type ?? "not connected"}</span>
              </td>
              <td className="font-medium">{count(depth)}</td>
              <td>{source?.depth == null ? UNKNOWN : count(source.depth)}</td>
              <td>
                {inCustody > 0 && source && (
                  <span className="mr-2">
                    <Custody queue={queue} action="return">
                      The open messages in custody go back to the dead-letter queue, with any replay that failed and is
                      not there. None is replayed.
                    </Custody>
                  </span>
                )}
                {count(inCustody)}
              </td>
              <td>
                {oldestAt === null && depth > 0 ? "unknown" : formatDuration(oldestAt && Math.max(0, now - oldestAt))}
              </td>
              {ages.map((value, at) => (
                <td key={AGES[at]}>{count(value)}</td>
              ))}
              {allUndated.depth > 0 && <td>{count(undated.depth)}</td>}
              <td>
                {count(inflow)}
                {undated.inflow > 0 && (
                  <span className="text-muted" title="First seen in that time. Their time of death is unknown.">
                    , and {formatCount(undated.inflow)} undated
                  </span>
                )}
              </td>
              <td>{count(outflow)}</td>
              <td>{late(overdue.unclaimed, { queue, status: "unclaimed", deadBefore: dueBefore.unclaimed })}</td>
              <td>{late(overdue.unresolved, { queue, deadBefore: dueBefore.unresolved })}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </HorizontalScroll>
  );
}
