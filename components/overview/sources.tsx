import type { ReactNode } from "react";
import { formatCount, formatNumber, formatShare, plural } from "@/lib/format";
import type { Overview } from "@/lib/queries/overview/overview";
import { ViewLink } from "../view/link";
import { WarningBanner } from "../warning-banner";

/** Says in a few words how complete the sources are. */
export function SourcesLink({ sources }: Pick<Overview, "sources">): ReactNode {
  const groups = Object.entries(sources.counts).filter(([, count]) => count > 0);
  const text =
    groups.length === 1 ? groups[0]?.[0] : groups.map(([name, count]) => `${formatCount(count)} ${name}`).join(", ");
  return (
    <ViewLink to="/coverage" className="figure text-muted sm:ml-auto">
      {text === "unknown" ? "Some spans may be missing. Tell Goodput whether you sample." : `Sources: ${text}`}
    </ViewLink>
  );
}

export function SamplingNotice({
  sources,
  summary: { sampled, estimates },
}: Pick<Overview, "sources" | "summary">): ReactNode {
  if (sources.counts.sampled === 0) return null;
  const more = sources.counts.sampled - sources.sampled.length;
  const named = sources.sampled.map(({ service, keptShare }) =>
    keptShare ? `${service} (${formatShare(keptShare)} kept)` : service,
  );
  return (
    <WarningBanner>
      Spans from {named.join(", ")}
      {more > 0 && ` and ${plural(more, "more service")}`} are sampled, so every number and chart here counts only what
      was kept.{" "}
      {estimates
        ? `Estimated, not counted: about ${formatNumber(estimates.demand)} operations and ${formatNumber(estimates.attempts)} attempts in all.`
        : sampled > 0
          ? `No estimate is given, because some of the ${formatCount(sampled)} sampled operations span several traces.`
          : "If errors are kept more often than the rest, failures look far commoner than they are."}
    </WarningBanner>
  );
}
