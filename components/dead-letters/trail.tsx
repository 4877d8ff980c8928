"use client";

import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import type { Trail, TrailEntryDetail, TrailItem } from "@/lib/dead-letters/audit/trail";
import { entryRemark } from "@/lib/dead-letters/audit/words";
import { formatCount, plural } from "@/lib/format";
import type { TrailEntry } from "@/lib/store/dead-letters/store";
import { EmptyState } from "../empty-state";
import { FactList } from "../fact-list";
import { Pager } from "../operations/pager";
import { Time, useClock } from "../view/clock";
import { buildHref } from "../view/href";
import { ViewLink } from "../view/link";
import { NameFilter } from "./name-filter";
import { DeadLetterTable } from "./table";

const MESSAGES_SHOWN = 3;
const COLUMNS = "grid gap-x-4 gap-y-0.5 py-1.5 lg:grid-cols-[9.5rem_8rem_minmax(0,1fr)_minmax(0,1fr)_minmax(0,1.2fr)]";

const listQueues = ({ queues }: TrailEntry): string => queues.map(({ queue }) => queue).join(", ");

function Action({ entry: { action, about } }: { entry: TrailEntry }): ReactNode {
  const [, replay] = (action.includes("replay") && /^replay (\d+)$/.exec(about)) || [];
  return (
    <>
      <strong className="font-medium">{action}</strong>
      {replay ? (
        <>
          {" ("}
          <ViewLink to={`/dead-letters/replays/${replay}`} className="link">
            {about}
          </ViewLink>
          )
        </>
      ) : (
        about && ` (${about})`
      )}
    </>
  );
}

function Reason({ entry }: { entry: TrailEntry }): ReactNode {
  return (
    <>
      {entry.note || <span className="text-muted">No reason given.</span>}{" "}
      <span className="text-muted">{entryRemark(entry)}</span>
    </>
  );
}

/** The trail of one dead letter. */
export function MessageTrail({ audit }: { audit: TrailEntry[] }): ReactNode {
  return (
    <section aria-label="Audit trail" className="min-w-0">
      <h2>Audit trail</h2>
      <ul className="mt-2">
        {audit.map((entry) => (
          <li key={entry.id} className="break-words border-t py-1.5">
            <span className="text-muted">
              <Time at={entry.at} dated />
            </span>{" "}
            {entry.actor}: <Action entry={entry} />. <Reason entry={entry} />{" "}
            {entry.count > 1 && (
              <ViewLink to={`/dead-letters/trail/${entry.id}`} className="link whitespace-nowrap">
                With {plural(entry.count - 1, "other message")}
              </ViewLink>
            )}
          </li>
        ))}
      </ul>
      {audit.length === 0 && <p className="border-t py-1.5 text-muted">Nobody has acted on it yet.</p>}
    </section>
  );
}

function EntryMessages({ entry }: { entry: TrailItem }): ReactNode {
  const { id, count, messages } = entry;
  const queue = useSearchParams().get("queue");
  if (count === 0) return <span className="text-muted">No message{entry.queues[0] && ` of ${listQueues(entry)}`}</span>;
  return (
    <>
      <ViewLink to={`/dead-letters/trail/${id}`} settings={{ queue }} className="link">
        {plural(count, "message")}
      </ViewLink>{" "}
      <span className="text-muted">of {listQueues(entry)}</span>
      <span className="flex flex-wrap gap-x-3">
        {messages.slice(0, MESSAGES_SHOWN).map((message) => (
          <span key={message.id} className="max-w-40 truncate" title={message.messageId ?? undefined}>
            <ViewLink to={`/dead-letters/${message.id}`} className="link">
              #{message.id}
            </ViewLink>{" "}
            <span className="font-mono text-[13px] text-muted">{message.messageId}</span>
          </span>
        ))}
        {count > MESSAGES_SHOWN && <span className="text-muted">and {formatCount(count - MESSAGES_SHOWN)} more</span>}
      </span>
    </>
  );
}

export function TrailPage({ trail, next, queues, people }: Trail & { queues: string[]; people: string[] }): ReactNode {
  const [current, clock] = [useSearchParams(), useClock()];
  return (
    <>
      <div className="flex flex-col gap-1">
        <p className="text-muted">
          <ViewLink to="/dead-letters" className="link">
            Dead letters
          </ViewLink>{" "}
          / Audit trail
        </p>
        <div className="flex flex-wrap items-center gap-1.5">
          <h1 className="mr-2 font-medium max-sm:w-full">Who did what, newest first</h1>
          <NameFilter setting="queue" label="Queue" all="all queues" names={queues} />
          <NameFilter setting="actor" label="Person" all="everyone" names={people} />
          <a
            className="link ml-auto"
            href={buildHref("/api/dead-letters/export", { part: "trail" }, current, ["queue", "actor"])}
          >
            Export as CSV
          </a>
        </div>
      </div>
      {trail.length === 0 ? (
        <EmptyState title="No action matches">
          Every claim, note, closing, fix and replay of a dead letter is recorded here.
        </EmptyState>
      ) : (
        <section aria-label="Audit trail">
          <div aria-hidden className={`${COLUMNS} font-medium text-muted text-xs max-lg:hidden`}>
            {[`When (${clock.zone})`, "Who", "What", "Why", "Which messages"].map((name) => (
              <span key={name}>{name}</span>
            ))}
          </div>
          <ul>
            {trail.map((entry) => (
              <li key={entry.id} className={`${COLUMNS} grid-cols-[auto_minmax(0,1fr)] break-words border-t`}>
                <span className="text-muted">
                  <Time at={entry.at} dated />
                </span>
                <span>{entry.actor}</span>
                <span className="max-lg:col-span-2">
                  <Action entry={entry} />
                </span>
                <span className="max-lg:col-span-2">
                  <Reason entry={entry} />
                </span>
                <span className="max-lg:col-span-2">
                  <EntryMessages entry={entry} />
                </span>
              </li>
            ))}
          </ul>
        </section>
      )}
      <Pager next={next === null ? null : String(next)} label="Older" />
    </>
  );
}

export function TrailEntryPage({ entry, deadLetters, next, now }: TrailEntryDetail & { now: number }): ReactNode {
  const queue = useSearchParams().get("queue");
  return (
    <>
      <div className="flex flex-col gap-1">
        <p className="text-muted">
          <ViewLink to="/dead-letters" className="link">
            Dead letters
          </ViewLink>{" "}
          /{" "}
          <ViewLink to="/dead-letters/trail" settings={{ queue }} className="link">
            Audit trail
          </ViewLink>{" "}
          / Entry {entry.id}
        </p>
        <h1 className="break-words font-medium">
          {entry.actor}: <Action entry={entry} />
        </h1>
        <p className="max-w-4xl whitespace-pre-wrap break-words text-base">
          <Reason entry={entry} />
        </p>
      </div>
      <FactList
        facts={{
          When: <Time at={entry.at} dated />,
          Messages: formatCount(entry.count),
          [queue ? "Only in the queue" : "Queues"]: queue ?? (listQueues(entry) || null),
        }}
      />
      {deadLetters.length > 0 && (
        <section className="flex flex-col gap-1">
          <h2>The messages, as they are now</h2>
          <DeadLetterTable items={deadLetters} now={now} />
        </section>
      )}
      <Pager next={next} />
    </>
  );
}
