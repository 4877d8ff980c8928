"use client";

import type { ReactNode } from "react";
import { deadLetterRetentionSentence } from "@/lib/dead-letters/audit/words";
import { formatBytes, formatDuration } from "@/lib/format";
import type { Window } from "@/lib/queries/core/window";
import type { Storage } from "@/lib/retention/storage";
import { HeldRemovalNotice } from "../overview/held-removal";
import { Time } from "../view/clock";
import { ConfirmButton, TextField } from "../view/confirm";
import { ViewLink } from "../view/link";

const TimeRangeText = ({ from, to }: { from: number; to: number }): ReactNode => (
  <>
    <Time at={from} dated precision="minute" /> to <Time at={to} dated precision="minute" />
  </>
);

export function PinButton({ window: { from, to } }: { window: Window }): ReactNode {
  return (
    <ConfirmButton
      label="Pin"
      title="Keep this window's spans"
      onConfirm={({ note }, send, done) => send("/api/pins", { from, to, note }, done)}
    >
      <p>
        Retention will leave <TimeRangeText from={from} to={to} /> alone, until it is unpinned on the Coverage page.
      </p>
      <TextField label="Which incident" />
    </ConfirmButton>
  );
}

export function StorageView({ storage }: { storage: Storage }): ReactNode {
  const { usedBytes, limitBytes, reckoned, spansMs, totalsMs, sealed, pins } = storage;
  return (
    <section aria-label="Storage" className="max-w-3xl">
      <h2>Storage</h2>
      <p className="mt-1 text-muted">
        It holds {reckoned && "about "}
        {formatBytes(usedBytes)} of the {formatBytes(limitBytes)} that it may. Spans are kept for{" "}
        {formatDuration(spansMs)}, or less if room runs short, and totals for {formatDuration(totalsMs)} after that.{" "}
        {deadLetterRetentionSentence(storage)}{" "}
        {sealed ? (
          <>
            Periods from <TimeRangeText {...sealed} /> are sealed.
          </>
        ) : (
          "No period is sealed."
        )}{" "}
        {pins.length === 0 && "Pin a window on the overview to keep its spans."}
      </p>
      {storage.held && (
        <div className="mt-2">
          <HeldRemovalNotice held={storage.held} />
        </div>
      )}
      {pins.map(({ id, from, to, actor, note }) => (
        <div key={id} className="mt-1.5 flex items-center justify-between gap-3 border-t pt-1.5">
          <p className="min-w-0 break-words">
            <ViewLink to="/" settings={{ from, to }} className="link">
              <TimeRangeText from={from} to={to} />
            </ViewLink>{" "}
            {note} <span className="text-muted">Pinned by {actor}.</span>
          </p>
          <ConfirmButton
            label="Unpin"
            title="Let this window's spans go"
            onConfirm={(_, send, done) => send(`/api/pins/${id}`, {}, done)}
          >
            <p>If they are past their age, they go within hours, for good.</p>
          </ConfirmButton>
        </div>
      ))}
    </section>
  );
}
