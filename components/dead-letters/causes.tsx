"use client";

import { type ReactNode, useState } from "react";
import type { DeadLetterSummary } from "@/lib/dead-letters/audit/summary";
import { recurrenceSentence } from "@/lib/dead-letters/audit/words";
import type { CauseKind } from "@/lib/dead-letters/verdicts/cause-kind";
import { formatCount, plural } from "@/lib/format";
import { Time } from "../view/clock";
import { MarkFixed } from "./actions";
import { FilterLink } from "./filter-link";
import { RecurrenceTag } from "./recurrence";
import { VerdictMix } from "./verdict";

const AT_FIRST = 10;
const KINDS: Record<CauseKind, string> = {
  transient: "transient",
  timeout: "transient",
  expiry: "waited too long",
  permanent: "needs a fix",
  bug: "needs a person",
  unknown: "unclassified",
};

export function Causes({ summary: { causes, today, dayFrom, undated } }: { summary: DeadLetterSummary }): ReactNode {
  const [all, setAll] = useState(false);
  return (
    <div className="grid grid-cols-1 gap-x-10 gap-y-6 lg:grid-cols-[1fr_20rem]">
      <section aria-label="Causes">
        <h2>Causes</h2>
        <ul className="mt-1">
          {causes.slice(0, all ? undefined : AT_FIRST).map(({ id, cause, count, kind, fixed, recurred, verdicts }) => (
            <li
              key={id}
              className="grid grid-cols-[3.5rem_1fr] gap-x-3 gap-y-0.5 border-t py-1.5 md:grid-cols-[4.5rem_minmax(0,1.3fr)_minmax(0,1fr)_5rem]"
            >
              <span className="text-right font-medium">{formatCount(count)}</span>
              <span className="min-w-0 break-words">
                {id === null ? cause : <FilterLink settings={{ cause: id }}>{cause}</FilterLink>}{" "}
                {id !== null && !recurred && (
                  <span className="tag">{fixed ? `fixed by ${fixed.actor}` : KINDS[kind]}</span>
                )}
                <RecurrenceTag recurred={recurred} />
                {recurred && <span className="block text-muted text-xs">{recurrenceSentence(recurred)}</span>}
              </span>
              <span className="max-md:col-start-2">
                <VerdictMix verdicts={verdicts} />
              </span>
              {id !== null && (fixed || ["permanent", "bug", "unknown"].includes(kind)) && (
                <span className="flex flex-wrap content-start gap-x-3 max-md:col-start-2 md:justify-end">
                  {recurred && <MarkFixed id={id} cause={cause} fixed={false} className="link" />}
                  <MarkFixed id={id} cause={cause} fixed={fixed !== null} className="link" />
                </span>
              )}
            </li>
          ))}
        </ul>
        {!all && causes.length > AT_FIRST && (
          <button type="button" className="control mt-1" onClick={() => setAll(true)}>
            Show {causes.length - AT_FIRST} more
          </button>
        )}
      </section>
      <section aria-label="The day’s top three">
        <h2>
          The day’s top three{" "}
          <span className="font-normal text-muted">
            since <Time at={dayFrom} precision="minute" dated />
          </span>
        </h2>
        <ol className="mt-1">
          {today.map(({ id, cause, count, recurred }) => (
            <li key={id} className="flex justify-between gap-4 border-t py-1.5">
              <span className="min-w-0 break-words">
                <FilterLink settings={{ cause: id }}>{cause}</FilterLink> <RecurrenceTag recurred={recurred} />
              </span>
              <span className="font-medium">{formatCount(count)}</span>
            </li>
          ))}
        </ol>
        {undated.inflow > 0 ? (
          <p className="border-t py-1.5 text-muted">
            This leaves out {plural(undated.inflow, "message")} first seen in that time, whose time of death is unknown.
          </p>
        ) : (
          today.length === 0 && <p className="border-t py-1.5 text-muted">None died in that time.</p>
        )}
      </section>
    </div>
  );
}
