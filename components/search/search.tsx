"use client";

import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import type { AllMatches } from "@/lib/dead-letters/audit/search";
import { formatShare, plural } from "@/lib/format";
import type { Window } from "@/lib/queries/core/window";
import { DeadLetterTable } from "../dead-letters/table";
import { EmptyState } from "../empty-state";
import { OperationTable } from "../operations/table";
import { buildHref } from "../view/href";
import { ViewLink } from "../view/link";
import { Toolbar } from "../view/toolbar";
import { useScan } from "./use-scan";

function ScanResults({ text, window }: { text: string; window: Window }): ReactNode {
  const [scan, cancel] = useScan(
    buildHref("/api/scan", { q: text, from: window.from, to: window.to, tz: null }, useSearchParams()),
  );
  const { state, scanned, total, operations, full } = scan;
  const share = formatShare(total ? scanned / total : 0);
  const found = plural(operations.length, "operation");
  const status = {
    running: `Scanning the window's spans: ${share}, ${found} so far.`,
    cancelled: `Cancelled at ${share}, with ${found} found.`,
    failed: `The scan failed: ${scan.failure}`,
    finished: full
      ? `Stopped at the newest ${found}. Narrow the window to see others.`
      : `Scanned the whole window, and found ${found}.`,
  }[state];

  return (
    <>
      <div className="flex min-h-8 flex-wrap items-center gap-3">
        <p role="status">{status}</p>
        {state === "running" && (
          <>
            <progress aria-label="Scan" className="accent-accent" value={scanned} max={total || 1} />
            <button type="button" className="control" onClick={cancel}>
              Cancel
            </button>
          </>
        )}
      </div>
      {operations.length > 0 && <OperationTable operations={operations} />}
      {state === "finished" && operations.length === 0 && (
        <EmptyState title="No span in this window holds that text">
          Widen the window, or try a part of it. Letter case matters, and masked credentials cannot be found.
        </EmptyState>
      )}
    </>
  );
}

interface SearchPageProps {
  window: Window;
  text: string;
  matches: AllMatches;
  now: number;
}

export function SearchPage({ window, text, matches, now }: SearchPageProps): ReactNode {
  const { operations, deadLetters, hasMoreDeadLetters } = matches;
  if (!text) {
    return (
      <EmptyState title="Search" level="h1">
        Paste an operation, trace, span or message id, or a business key, into the box above. Any other text, or
        key=value, is looked for in the window's spans.
      </EmptyState>
    );
  }
  if (operations.length + deadLetters.length === 0) {
    return (
      <>
        <Toolbar window={window} />
        <h1 className="break-words font-medium">Operations with “{text}” in a span</h1>
        <ScanResults text={text} window={window} />
      </>
    );
  }
  const DeadLetterHeading = operations.length > 0 ? "h2" : "h1";
  return (
    <>
      {operations.length > 0 && (
        <>
          <h1 className="break-words font-medium">
            {plural(operations.length, "operation")} with the {matches.as} “{text}”
          </h1>
          <OperationTable operations={operations} />
        </>
      )}
      {deadLetters.length > 0 && (
        <>
          <DeadLetterHeading className="break-words font-medium">
            {hasMoreDeadLetters && "The oldest "}
            {plural(deadLetters.length, "dead letter")} with the id “{text}”
          </DeadLetterHeading>
          <DeadLetterTable items={deadLetters} now={now} />
          {hasMoreDeadLetters && (
            <ViewLink to="/dead-letters" settings={{ messageId: text }} className="link">
              Show all of them
            </ViewLink>
          )}
        </>
      )}
      <p>
        <ViewLink to="/search" settings={{ q: text, scan: 1 }} className="link">
          Scan the window for this text instead
        </ViewLink>
      </p>
    </>
  );
}
