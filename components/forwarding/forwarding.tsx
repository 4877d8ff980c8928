"use client";

import type { ReactNode } from "react";
import { formatCount, formatDuration, formatShare } from "@/lib/format";
import type { DestinationStatus, ForwardingStatus } from "@/lib/forwarding/status";
import { describeProblems, describeSelection } from "@/lib/forwarding/words";
import { ratio } from "@/lib/queries/core/counts";
import { choosePricing } from "../cost";
import { Time } from "../view/clock";
import { WarningBanner } from "../warning-banner";

type Figure = [name: string, value: string];

function listFigures({ counts, sample, saved, lagMs }: DestinationStatus, costUnit: string | null): Figure[] {
  const figures: (Figure | false)[] = [
    ["Spans in", formatCount(counts.received)],
    ["Spans out", formatCount(counts.sent)],
    sample !== null && ["Not sent", formatShare(ratio(saved.spans, counts.received))],
    sample !== null &&
      saved.money !== null && ["Saved", choosePricing(true, costUnit ?? undefined).format(saved.money)],
    counts.capped > 0 && ["Over the cap", formatCount(counts.capped)],
    counts.rejected > 0 && ["Rejected", formatCount(counts.rejected)],
    counts.removed > 0 && ["Removed unsent", `about ${formatCount(counts.removed)}`],
    ["Lag", lagMs < 1000 ? "none" : formatDuration(lagMs)],
  ];
  return figures.filter((figure) => figure !== false);
}

function DestinationView({
  status,
  costUnit,
  now,
}: {
  status: DestinationStatus;
  costUnit: string | null;
  now: number;
}): ReactNode {
  const { name, origin, since, cappedAt } = status;
  const problems = describeProblems(status, now);
  return (
    <section aria-label={name} className="mt-2 flex flex-col gap-2 border-t pt-2">
      <h3 className="break-words">
        <span className="font-medium">{name}</span>{" "}
        {!origin.endsWith(`//${name}`) && <span className="text-muted">{origin}</span>}
      </h3>
      {problems.length > 0 && <WarningBanner>{problems.join(" ")}</WarningBanner>}
      <dl className="flex flex-wrap gap-x-8 gap-y-2">
        {listFigures(status, costUnit).map(([label, value]) => (
          <div key={label}>
            <dt className="text-muted text-xs">{label}</dt>
            <dd className="font-medium tabular-nums">{value}</dd>
          </div>
        ))}
      </dl>
      <p className="text-muted">
        {describeSelection(status)} The counts begin at <Time at={since} dated precision="minute" />.{" "}
        {cappedAt !== null && (
          <>
            The cap last left whole operations out at <Time at={cappedAt} dated precision="minute" />.
          </>
        )}
      </p>
    </section>
  );
}

export function ForwardingView({ forwarding, now }: { forwarding: ForwardingStatus; now: number }): ReactNode {
  const { destinations, costUnit } = forwarding;
  return (
    <section id="forwarding" aria-label="Forwarding" className="max-w-3xl">
      <h2>Forwarding</h2>
      {destinations.length === 0 && (
        <p className="mt-1 text-muted">
          No spans leave Goodput. To send them on to your trace store, list it under <code>forward</code> in the
          configuration.
        </p>
      )}
      {destinations.map((status) => (
        <DestinationView key={status.name} status={status} costUnit={costUnit} now={now} />
      ))}
    </section>
  );
}
