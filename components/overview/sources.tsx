import type { ReactNode } from "react";
import { formatCount, formatShare, plural } from "@/lib/format";
import { explainEstimates } from "@/lib/queries/core/estimates";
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

export function SamplingNotice({ sources, summary }: Pick<Overview, "sources" | "summary">): ReactNode {
  if (sources.counts.sampled === 0) return null;
  const more = sources.counts.sampled - sources.sampled.length;
  const named = sources.sampled.map(({ service, keptShare }) =>
    keptShare ? `${service} (${formatShare(keptShare)} kept)` : service,
  );
  return (
    <WarningBanner>
      Spans from {named.join(", ")}
      {more > 0 && ` and ${plural(more, "more service")}`} are sampled.{" "}
      {summary.estimatedFrom
        ? `${explainEstimates(summary)} Lists show only what arrived.`
        : "Every number and chart here counts only what was kept. If errors are kept more often than the rest, failures look far commoner than they are."}
    </WarningBanner>
  );
}
