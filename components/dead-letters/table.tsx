"use client";

import clsx from "clsx";
import type { ReactNode } from "react";
import type { DeadLetterItem } from "@/lib/dead-letters/audit/list";
import { formatDuration, UNKNOWN } from "@/lib/format";
import { isOpen } from "@/lib/store/dead-letters/store";
import { HorizontalScroll } from "../horizontal-scroll";
import { OperationLink } from "../operations/table";
import { Time } from "../view/clock";
import { ViewLink } from "../view/link";
import { RecurrenceTag } from "./recurrence";
import { VerdictLabel } from "./verdict";

const SENT = { sending: "being sent", sent: "replayed", doubt: "send in doubt", copy: "copy replayed" };

/** An open dead letter that was replayed must not look dealt with. */
function chooseReplayTag({ replay, status }: DeadLetterItem): string | null {
  if (replay?.failed && status !== "resolved") return "replay failed";
  return replay?.state === "sent" && isOpen(status) ? "replayed, not seen done" : replay && SENT[replay.state];
}

export function Tags({ item }: { item: DeadLetterItem }): ReactNode {
  const { replay, place, status } = item;
  const tags = [
    !isOpen(status) && status,
    item.removedAt !== null && "removed",
    chooseReplayTag(item),
    place === "gone" && "gone from the broker",
  ];
  return tags.map(
    (tag) =>
      tag && (
        <span key={tag} className={clsx("tag ml-1.5", replay?.state === "doubt" && "text-harm")}>
          {tag}
        </span>
      ),
  );
}

function Age({ item: { deadAt, firstSeenAt, timeOf }, now }: { item: DeadLetterItem; now: number }): ReactNode {
  const since = formatDuration(Math.max(0, now - (deadAt ?? (firstSeenAt as number))));
  if (deadAt !== null) return timeOf === "sending" ? `≤ ${since}` : since;
  return (
    <span className="text-muted" title={`The time of death is unknown. It was first seen ${since} ago.`}>
      unknown
    </span>
  );
}

interface DeadLetterTableProps {
  items: DeadLetterItem[];
  now: number;
  selection?: { ids: Set<number>; set(ids: Set<number>): void };
}

export function DeadLetterTable({ items, now, selection }: DeadLetterTableProps): ReactNode {
  const hasClosed = items.some(({ closedAt }) => closedAt !== null);
  const box = (label: string, ids: number[]): ReactNode => {
    const checked = ids.every((id) => selection?.ids.has(id));
    const others = [...(selection?.ids ?? [])].filter((id) => !ids.includes(id));
    return (
      <input
        type="checkbox"
        aria-label={label}
        className="size-4 align-middle"
        checked={checked}
        onChange={() => selection?.set(new Set(checked ? others : [...others, ...ids]))}
      />
    );
  };
  return (
    <HorizontalScroll label="Dead letters">
      <table className="ledger">
        <thead>
          <tr>
            {selection && (
              <th className="w-6">
                {box(
                  "Select this page",
                  items.map(({ id }) => id),
                )}
              </th>
            )}
            {["Message", "Verdict", "Cause", ...(hasClosed ? ["Closed"] : []), "Operation", "Queue", "Owner"].map(
              (name) => (
                <th key={name} className="text">
                  {name}
                </th>
              ),
            )}
            <th>Age</th>
          </tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <tr key={item.id}>
              {selection && <td>{box(`Select #${item.id}`, [item.id])}</td>}
              <td className="text max-w-40 truncate sm:max-w-52">
                <ViewLink to={`/dead-letters/${item.id}`} className="link">
                  #{item.id}
                </ViewLink>{" "}
                <span className="font-mono text-[13px] text-muted">{item.messageId}</span>
              </td>
              <td className="text">
                <VerdictLabel verdict={item.verdict} />
                <Tags item={item} />
              </td>
              <td
                className={clsx("text truncate", hasClosed ? "max-w-64" : "max-w-sm")}
                title={item.reason ?? undefined}
              >
                <RecurrenceTag recurred={item.recurred} /> {item.reason ?? item.cause}
              </td>
              {hasClosed && (
                <td className="text max-w-xs truncate" title={item.closedReason || undefined}>
                  {item.closedAt !== null && (
                    <>
                      <span className="text-muted">
                        <Time at={item.closedAt} precision="minute" dated />
                      </span>{" "}
                      {item.closedBy}
                      {item.closedReason && `: ${item.closedReason}`}
                    </>
                  )}
                </td>
              )}
              <td className={clsx("text truncate", hasClosed ? "max-w-36" : "max-w-52")}>
                {item.operation ? (
                  <OperationLink operation={item.operation} />
                ) : (
                  <span className="text-muted">{item.operationId ?? UNKNOWN}</span>
                )}
              </td>
              <td className="text max-w-48 truncate">{item.queue}</td>
              <td className="text max-w-32 truncate">{item.owner ?? <span className="text-muted">nobody</span>}</td>
              <td>
                <Age item={item} now={now} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </HorizontalScroll>
  );
}
