"use client";

import { X } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { type FormEvent, type ReactNode, useState } from "react";
import type { DeadLetterItem, DeadLetterList } from "@/lib/dead-letters/audit/list";
import type { DeadLetterSummary } from "@/lib/dead-letters/audit/summary";
import { PLACE_WORDS, VERDICT_WORDS } from "@/lib/dead-letters/audit/words";
import { formatCount, plural } from "@/lib/format";
import { type DeadLetterFilter, STATUSES } from "@/lib/store/dead-letters/store";
import { Pager } from "../operations/pager";
import { useClock } from "../view/clock";
import { buildHref } from "../view/href";
import { useSettings } from "../view/settings";
import { Actions } from "./actions";
import { FilterLink, LIST_FILTERS } from "./filter-link";
import { DeadLetterTable } from "./table";

interface MessagesProps {
  summary: DeadLetterSummary;
  list: DeadLetterList;
  filter: DeadLetterFilter;
  now: number;
}

/** Returns how many dead letters match the filter, if the summary or a complete list shows that. */
function countMatches(
  { summary, list, filter: { queue: _, cause, verdict, ...others } }: MessagesProps,
  paged: boolean,
): number | undefined {
  if (!list.next && !paged) return list.deadLetters.length;
  const within =
    cause === undefined
      ? { count: summary.depth, verdicts: summary.verdicts }
      : summary.causes.find(({ id }) => id === cause);
  return Object.keys(others).length > 0 ? undefined : verdict ? within?.verdicts[verdict] : within?.count;
}

function explainNoReplay({ summary: { queues } }: MessagesProps, names: string[]): string | null {
  const chosen = queues.filter(({ queue }) => names.includes(queue));
  if (chosen.length !== 1) return "Choose one queue to replay from.";
  return chosen[0]?.source?.replay ? null : "Replay is off for this queue. The configuration turns it on.";
}

function Chips({ summary, list, filter }: MessagesProps): ReactNode {
  const clock = useClock();
  const { cause, verdict, place, owner, deadBefore, replay } = filter;
  const words = {
    cause:
      cause !== undefined &&
      (summary.causes.find(({ id }) => id === cause)?.cause ?? list.deadLetters[0]?.cause ?? "one cause"),
    verdict: verdict && VERDICT_WORDS[verdict].label,
    place: place && PLACE_WORDS[place],
    owner: owner && `owned by ${owner}`,
    deadBefore: deadBefore !== undefined && `died before ${clock.full(deadBefore, "minute")}`,
    replay: replay !== undefined && `sent by replay ${replay}, not done`,
  };
  return Object.entries(words).map(
    ([name, text]) =>
      text && (
        <FilterLink
          key={name}
          keep
          settings={{ [name]: null }}
          aria-label={`Stop filtering by ${text}`}
          className="control max-w-full bg-raised"
        >
          <span className="truncate">{text}</span>
          <X aria-hidden className="size-3.5 shrink-0" />
        </FilterLink>
      ),
  );
}

export function Messages(props: MessagesProps): ReactNode {
  const { summary, list, filter, now } = props;
  const current = useSearchParams();
  const { settings, navigate } = useSettings();
  // A tick stays while the reader turns the pages, and goes when the filter changes.
  const filterKey = JSON.stringify(filter);
  const [selection, setSelection] = useState({ filterKey, items: [] as DeadLetterItem[] });
  if (selection.filterKey !== filterKey) setSelection({ filterKey, items: [] });
  const ticked = selection.items;
  const select = (ids: Set<number>): void => {
    const known = new Map([...ticked, ...list.deadLetters].map((item) => [item.id, item]));
    setSelection({ filterKey, items: Array.from(ids, (id) => known.get(id) as DeadLetterItem) });
  };
  const elsewhere = ticked.filter(({ id }) => !list.deadLetters.some((item) => item.id === id)).length;
  const count = ticked.length || countMatches(props, settings.cursor !== null);
  const what = count === undefined ? "all that match" : plural(count, "dead letter");
  const whole = !list.next && settings.cursor === null;
  const queues =
    ticked.length || whole
      ? (ticked.length ? ticked : list.deadLetters).map(({ queue }) => queue)
      : summary.queues.filter(({ depth }) => depth > 0).map(({ queue }) => queue);
  const find = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    navigate({ messageId: String(new FormData(event.currentTarget).get("messageId")).trim() || null, status: null });
  };

  return (
    <section id="messages" aria-label="Messages" className="flex scroll-mt-4 flex-col gap-2">
      <div className="flex flex-wrap items-center gap-1.5">
        <h2 className="mr-2">Messages, oldest first</h2>
        <select
          aria-label="Status"
          className="field"
          value={filter.status ?? ""}
          onChange={({ target }) => navigate({ status: target.value || null })}
        >
          {filter.messageId === undefined && <option value="">open</option>}
          {STATUSES.map((status) => (
            <option key={status}>{status}</option>
          ))}
          <option value="any">open or closed</option>
        </select>
        <form onSubmit={find}>
          <input
            name="messageId"
            type="search"
            aria-label="Message id"
            placeholder="Message id"
            defaultValue={filter.messageId}
            className="field w-36"
          />
        </form>
        <Chips {...props} />
        <span className="ml-auto flex gap-3 text-muted">
          Export
          {Object.entries({
            CSV: { format: "csv" },
            Markdown: { format: "markdown" },
            "Trail as CSV": { part: "trail" },
          }).map(([name, how]) => (
            <a
              key={name}
              className="link"
              href={buildHref("/api/dead-letters/export", { ...how, status: filter.status }, current, LIST_FILTERS)}
            >
              {name}
            </a>
          ))}
        </span>
      </div>
      {list.deadLetters.length === 0 ? (
        <p className="border-t py-6 text-center text-muted">No dead letter matches.</p>
      ) : (
        <>
          <div className="flex flex-wrap items-center gap-x-3 gap-y-1.5">
            <span className="text-muted">
              {ticked.length
                ? `With the ${formatCount(ticked.length)} selected${elsewhere > 0 ? ` (${formatCount(elsewhere)} not on this page)` : ""}:`
                : `With ${count === undefined || count === 1 ? what : `all ${what}`}:`}
            </span>
            <Actions
              choice={
                ticked.length || whole
                  ? { ids: (ticked.length ? ticked : list.deadLetters).map(({ id }) => id) }
                  : { filter: { ...filter, upTo: summary.upTo } }
              }
              what={what}
              items={ticked.length ? ticked : list.deadLetters}
              noReplay={explainNoReplay(props, queues)}
              onDone={() => select(new Set())}
            />
            {ticked.length > 0 && (
              <button type="button" className="link" onClick={() => select(new Set())}>
                Clear the selection
              </button>
            )}
          </div>
          <DeadLetterTable
            items={list.deadLetters}
            now={now}
            selection={{ ids: new Set(ticked.map(({ id }) => id)), set: select }}
          />
        </>
      )}
      <Pager next={list.next} />
    </section>
  );
}
