"use client";

import type { ReactNode } from "react";
import type { ReplayList } from "@/lib/dead-letters/audit/replays";
import type { Replay } from "@/lib/store/dead-letters/store";
import { EmptyState } from "../empty-state";
import { Pager } from "../operations/pager";
import { Time } from "../view/clock";
import { ViewLink } from "../view/link";
import { NameFilter } from "./name-filter";

export function ReplayItems({ replays }: { replays: Replay[] }): ReactNode {
  return (
    <ul className="mt-1">
      {replays.map(({ id, queue, state, why, actor, plannedAt, startedAt, startedBy }) => (
        <li key={id} className="break-words border-t py-1.5">
          <ViewLink to={`/dead-letters/replays/${id}`} className="link">
            Replay {id}
          </ViewLink>{" "}
          of {queue}: <strong className={state === "stopped" ? "font-medium text-harm" : "font-medium"}>{state}</strong>
          . {why}{" "}
          <span className="text-muted">
            Planned by {actor}, <Time at={plannedAt} dated />.{" "}
            {startedAt !== null && (
              <>
                Started <Time at={startedAt} dated />
                {startedBy && `, run by ${startedBy}`}.
              </>
            )}
          </span>
        </li>
      ))}
    </ul>
  );
}

export function ReplaysPage({ replays, next, queues }: ReplayList & { queues: string[] }): ReactNode {
  return (
    <>
      <div className="flex flex-col gap-1">
        <p className="text-muted">
          <ViewLink to="/dead-letters" className="link">
            Dead letters
          </ViewLink>{" "}
          / Replays
        </p>
        <div className="flex flex-wrap items-center gap-1.5">
          <h1 className="mr-2 font-medium">All replays, newest first</h1>
          <NameFilter setting="queue" label="Queue" all="all queues" names={queues} />
        </div>
      </div>
      {replays.length === 0 ? (
        <EmptyState title="No replay has been planned">
          To plan one, choose the messages on the Dead letters page, and press Plan a replay.
        </EmptyState>
      ) : (
        <section aria-label="Replays">
          <ReplayItems replays={replays} />
        </section>
      )}
      <Pager next={next === null ? null : String(next)} label="Older" />
    </>
  );
}
