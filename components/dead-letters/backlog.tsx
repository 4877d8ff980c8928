"use client";

import { useRouter } from "next/navigation";
import type { ComponentProps, ReactNode } from "react";
import { backlogSentence, undatedSentence } from "@/lib/dead-letters/audit/words";
import { replayedSentence } from "@/lib/dead-letters/replay/words";
import { formatCount, formatDuration, plural } from "@/lib/format";
import { type Replay, VERDICTS } from "@/lib/store/dead-letters/store";
import { EmptyState } from "../empty-state";
import { Time } from "../view/clock";
import { ViewLink } from "../view/link";
import { useRefresh } from "../view/refresh";
import { WarningBanner } from "../warning-banner";
import { Causes } from "./causes";
import { FilterLink } from "./filter-link";
import { Messages } from "./messages";
import { Queues, SourceNotice } from "./queues";
import { ReplayItems } from "./replays";
import { VerdictLabel, VerdictStack } from "./verdict";

export function BacklogPage({ replays, ...props }: ComponentProps<typeof Messages> & { replays: Replay[] }): ReactNode {
  const { summary, filter, now } = props;
  const { depth, overdue, dueBefore, verdicts, queues, upTo } = summary;
  const router = useRouter();
  useRefresh(
    queues.some(
      ({ source }) =>
        source && (["waiting", "running"].includes(source.task?.state ?? "") || !(source.checkedAt ?? source.failure)),
    ),
  );
  const unread = queues.reduce((total, { source }) => total + ((source?.unread && source.depth) || 0), 0);
  const clock = (count: number, word: "unclaimed" | "unresolved"): ReactNode =>
    count > 0 && (
      <FilterLink
        settings={{ status: word === "unclaimed" ? word : null, deadBefore: dueBefore[word] }}
        className="figure text-harm"
      >
        {formatCount(count)} {word} for over {formatDuration(Math.floor((now - dueBefore[word]) / 60_000) * 60_000)}.{" "}
      </FilterLink>
    );

  if (upTo === 0 && queues.length === 0)
    return (
      <EmptyState title="No dead letters yet" level="h1">
        Drop an export from RabbitMQ, SQS, Kafka, BullMQ or Service Bus on this page, or a CSV file. To watch a queue,
        list it under deadLetters.sources in the configuration.
      </EmptyState>
    );
  return (
    <>
      <div className="flex flex-col gap-1">
        {filter.queue !== undefined && (
          <p className="break-words text-muted">
            <FilterLink settings={{ queue: null }} className="link">
              All queues
            </FilterLink>{" "}
            / {filter.queue}
          </p>
        )}
        <h1 className="font-medium">
          {depth === 0 && unread > 0
            ? `${plural(unread, "dead letter is", "dead letters are")} waiting unread.`
            : backlogSentence(summary)}
        </h1>
        <p>
          {clock(overdue.unclaimed, "unclaimed")}
          {clock(overdue.unresolved, "unresolved")}
          <span className="text-muted">
            As of <Time at={now} />.{" "}
            <button type="button" className="link" onClick={() => router.refresh()}>
              Refresh
            </button>
            {" · "}
            <ViewLink to="/dead-letters/trail" settings={{ queue: filter.queue }} className="link whitespace-nowrap">
              Audit trail
            </ViewLink>
            {" · "}
            <ViewLink to="/dead-letters/replays" settings={{ queue: filter.queue }} className="link whitespace-nowrap">
              All replays
            </ViewLink>
          </span>
        </p>
      </div>
      {queues.map((row) => (
        <SourceNotice key={row.queue} {...row} />
      ))}
      {queues.map(
        ({ queue, replayed }) =>
          replayed > 0 &&
          !replays.some((replay) => replay.queue === queue && replay.state === "running") && (
            <WarningBanner key={queue}>
              {queue}:{" "}
              <FilterLink settings={{ queue, place: "replayed" }} className="link">
                {replayedSentence(replayed)}
              </FilterLink>
              .
            </WarningBanner>
          ),
      )}
      {depth > 0 && (
        <section aria-label="Verdicts" className="flex flex-col gap-2">
          <VerdictStack verdicts={verdicts} />
          <div className="grid grid-cols-3 gap-x-4 gap-y-2 max-sm:text-xs md:flex md:gap-x-10">
            {VERDICTS.map((verdict) => (
              <FilterLink key={verdict} settings={{ verdict }} className="figure flex flex-col">
                <span className="font-medium text-xl">{formatCount(verdicts[verdict])}</span>
                <VerdictLabel verdict={verdict} />
              </FilterLink>
            ))}
          </div>
        </section>
      )}
      {queues.length > 0 && (
        <div className="flex flex-col gap-1">
          <Queues summary={summary} now={now} />
          {summary.undated.depth > 0 && (
            <p className="text-muted text-xs">
              {undatedSentence(summary.undated.depth)} A wait is then counted from the first sighting.
            </p>
          )}
        </div>
      )}
      {replays.length > 0 && (
        <section aria-label="Replays">
          <h2>Latest replays</h2>
          <ReplayItems replays={replays} />
        </section>
      )}
      {depth > 0 && <Causes summary={summary} />}
      {upTo > 0 && <Messages {...props} />}
    </>
  );
}
