"use client";

import clsx from "clsx";
import { type FormEvent, type ReactNode, useState } from "react";
import type { DeadLetterItem } from "@/lib/dead-letters/audit/list";
import type { DryRun, ReplayDetail } from "@/lib/dead-letters/replay/plan";
import type { Blockers } from "@/lib/dead-letters/replay/reasons";
import {
  blockersSentence,
  countPlanned,
  itemWords,
  progressPhrase,
  repeatSentence,
  startSentence,
} from "@/lib/dead-letters/replay/words";
import { formatCount, formatRate, plural } from "@/lib/format";
import type { ItemState, ReplayState } from "@/lib/store/dead-letters/store";
import { FactList } from "../fact-list";
import { ActionError, ActorField, useAction } from "../view/actor";
import { useApi } from "../view/api";
import { Time } from "../view/clock";
import { ViewLink } from "../view/link";
import { useRefresh } from "../view/refresh";
import { WarningBanner } from "../warning-banner";
import { FilterLink } from "./filter-link";
import { KeptOriginals } from "./kept-originals";
import { Stack } from "./stack";
import { DeadLetterTable } from "./table";
import { VerdictLabel, VerdictMix } from "./verdict";

interface ReplayPageProps extends ReplayDetail {
  /** The first messages in the state that the user selected. */
  shown: { state: ItemState; items: DeadLetterItem[] };
  now: number;
}

const COLORS: Record<ItemState, string> = {
  done: "useful",
  sent: "rejected",
  sending: "unsent",
  died: "failed",
  doubt: "uncertain",
  waiting: "pending",
  skipped: "raised",
};
const BUTTONS: Record<ReplayState, string[]> = {
  planned: ["Start", "Abort"],
  running: ["Pause", "Abort"],
  paused: ["Resume", "Abort"],
  stopped: ["Resume", "Abort"],
  aborted: [],
  finished: [],
};

/** Anyone may change a replay in any state, and a replay that has ended still learns what became of its messages. */
const REFRESH_MS: Record<ReplayState, number> = {
  planned: 2000,
  running: 1000,
  paused: 2000,
  stopped: 2000,
  aborted: 3000,
  finished: 3000,
};

function buildHeadline(detail: ReplayDetail): string {
  const { id, state, targets } = detail.replay;
  const planned = countPlanned(detail);
  if (state === "planned")
    return planned
      ? `Replay ${id} will send ${plural(planned, "message")} to ${targets.join(", ")}`
      : `Replay ${id} has nothing that it may send`;
  const verb = {
    running: "is running",
    paused: "is paused",
    stopped: "stopped itself",
    aborted: "was aborted",
    finished: "has finished",
  }[state];
  return `Replay ${id} ${verb}: ${progressPhrase(detail)}`;
}

function Reasons({ reasons }: { reasons: ReplayDetail["skipped"] }): ReactNode {
  return (
    <ul>
      {reasons.map(({ why, count }) => (
        <li key={why} className="break-words">
          {formatCount(count)} left out: {why}.
        </li>
      ))}
    </ul>
  );
}

function BlockerList({ blockers }: { blockers: Blockers }): ReactNode {
  if (blockers.count === 0) return null;
  return (
    <div className="flex flex-col gap-1">
      <p>{blockersSentence(blockers)}</p>
      <ul aria-label="Messages that hold back their groups">
        {blockers.largest.map(({ id, verdict, holds }) => (
          <li key={id} className="flex flex-wrap items-center gap-x-2">
            <ViewLink to={`/dead-letters/${id}`} className="link">
              #{id}
            </ViewLink>
            <VerdictLabel verdict={verdict} />
            <span className="text-muted">holds back {plural(holds, "message")}</span>
          </li>
        ))}
        {blockers.count > blockers.largest.length && (
          <li className="text-muted">and {formatCount(blockers.count - blockers.largest.length)} more</li>
        )}
      </ul>
    </div>
  );
}

function DryRunResult({ id, round }: { id: number; round: number }): ReactNode {
  const { answer, failure } = useApi<DryRun>(`/api/replays/${id}/dry-run?round=${round}`);
  return (
    <div role="status" className="border-l-2 bg-raised px-3 py-2">
      {failure ??
        (answer
          ? `Dry run: it would now send ${plural(answer.wouldSend, "message")}. Nothing was sent.`
          : "Checking each verdict again…")}
      {answer && <Reasons reasons={answer.wouldSkip} />}
      {answer && <BlockerList blockers={answer.blockers} />}
    </div>
  );
}

export function ReplayPage(props: ReplayPageProps): ReactNode {
  const { replay, counts, verdicts, skipped, blockers, maxPerSecond, shown, now } = props;
  const { id, state } = replay;
  const { busy, disabledReason, failure, send } = useAction();
  // A dry run is shown only for as long as the replay stays as it was.
  const progress = `${state} ${counts.waiting}`;
  const [dryRun, setDryRun] = useState({ round: 0, progress: "" });
  const [note, setNote] = useState("");
  useRefresh(true, REFRESH_MS[state]);
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    const action = ((event.nativeEvent as SubmitEvent).submitter as HTMLButtonElement).value;
    send(`/api/replays/${id}`, { action, note }, () => setNote(""));
  };
  const repeats = repeatSentence(props);
  const states = (Object.keys(COLORS) as ItemState[]).filter(
    (each) => counts[each] > 0 || each === (replay.unwatched ? "sent" : "done") || each === "waiting",
  );

  return (
    <>
      <div className="flex flex-col gap-1">
        <p className="break-words text-muted">
          <FilterLink settings={{ queue: replay.queue }} className="link">
            {replay.queue}
          </FilterLink>{" "}
          / replay {id}
        </p>
        <h1 className="break-words font-medium">{buildHeadline(props)}</h1>
        <p
          role="status"
          className={clsx("min-h-6 break-words text-base", state === "stopped" ? "text-harm" : "text-muted")}
        >
          {replay.why || (state === "planned" && startSentence(replay))}
        </p>
      </div>
      {Object.values(verdicts).some(Boolean) && (
        <section aria-label="Verdicts in the plan" className="flex flex-wrap gap-x-3 gap-y-0.5">
          <h2 className="font-normal text-muted text-sm">Verdicts in the plan</h2>
          <VerdictMix verdicts={verdicts} />
          {repeats && <p className="w-full text-harm">{repeats}</p>}
        </section>
      )}
      {replay.override !== null && (
        <WarningBanner>
          {replay.actor} included messages that are not safe
          {replay.unwatched && ", and turned off waiting for the ledger"}: {replay.override}
        </WarningBanner>
      )}
      {counts.doubt > 0 && (
        <WarningBanner>
          {plural(counts.doubt, "message")} may or may not have reached the broker. None is sent again unless you
          override its verdict in a new plan.
        </WarningBanner>
      )}
      {BUTTONS[state].length > 0 && (
        // Enter is ignored in the field, because it would press the first button.
        <form
          className="flex flex-wrap gap-1.5"
          onSubmit={submit}
          onKeyDown={(event) =>
            event.key === "Enter" && event.target instanceof HTMLInputElement && event.preventDefault()
          }
        >
          {BUTTONS[state].map((name, at) => (
            <button
              key={name}
              type="submit"
              value={name}
              title={disabledReason}
              disabled={!!disabledReason || busy || (name === "Start" && counts.waiting === 0)}
              className={clsx("control", at === 0 && "primary")}
            >
              {name}
            </button>
          ))}
          {state !== "running" && (
            <button type="button" className="control" onClick={() => setDryRun({ round: dryRun.round + 1, progress })}>
              Dry run
            </button>
          )}
          <ActorField />
          <input
            aria-label="Note, if any"
            placeholder="Note, if any"
            maxLength={5000}
            autoComplete="off"
            className="field w-64 max-sm:w-full"
            value={note}
            onChange={({ target }) => setNote(target.value)}
          />
          <ActionError failure={failure} />
        </form>
      )}
      {dryRun.progress === progress && <DryRunResult id={id} round={dryRun.round} />}
      <section aria-label="Progress" className="flex flex-col gap-2">
        <Stack
          parts={states
            .filter((each) => each !== "skipped")
            .map((name) => ({ name, count: counts[name], color: `var(--${COLORS[name]})` }))}
        />
        <div className="flex flex-wrap gap-x-10 gap-y-2">
          {states.map((each) => (
            <ViewLink
              key={each}
              to={`/dead-letters/replays/${id}`}
              settings={{ show: each }}
              aria-current={each === shown.state}
              className="figure flex flex-col"
            >
              <span className="font-medium text-xl">{formatCount(counts[each])}</span>
              <span className="flex items-center gap-1.5">
                <span className="size-2.5 border" style={{ background: `var(--${COLORS[each]})` }} />
                {itemWords(replay, each)}
              </span>
            </ViewLink>
          ))}
        </div>
        <div className="text-muted">
          <Reasons reasons={skipped} />
        </div>
        <BlockerList blockers={blockers} />
      </section>
      <KeptOriginals {...props} />
      <FactList
        facts={{
          To: replay.targets.join(", ") || null,
          Watching: !replay.unwatched && (replay.services.join(", ") || "no known consumer"),
          Pace: state === "running" && formatRate(replay.perSecond),
          Cap: formatRate(maxPerSecond),
          "Planned by": replay.actor,
          Planned: <Time at={replay.plannedAt} dated />,
          "Last started by": replay.startedBy ?? null,
          "First started": replay.startedAt && <Time at={replay.startedAt} dated />,
        }}
      />
      {shown.items.length > 0 && (
        <div>
          <h2 className="first-letter:uppercase">
            {itemWords(replay, shown.state)}{" "}
            {counts[shown.state] > shown.items.length && (
              <span className="font-normal text-muted">the first {shown.items.length}</span>
            )}
          </h2>
          <DeadLetterTable items={shown.items} now={now} />
        </div>
      )}
    </>
  );
}
