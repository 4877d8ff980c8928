import type { ReactNode } from "react";
import { groupBy } from "@/lib/collections";
import { formatCount, formatNumber, formatShare, plural } from "@/lib/format";
import type { Overview } from "@/lib/queries/overview";
import { Notice } from "../notice";
import { ViewLink } from "../view/link";

const NAMED = 3;

/** Says in a few words how complete the sources are. */
export function SourcesLink({ sources }: Pick<Overview, "sources">): ReactNode {
  const groups = [...groupBy(sources, ({ completeness }) => completeness)];
  const text =
    groups.length === 1
      ? groups[0]?.[0].replace("unknown", "not known to be complete")
      : groups.map(([name, own]) => `${own.length} ${name}`).join(", ");
  return (
    <ViewLink to="/coverage" className="figure text-muted sm:ml-auto">
      Sources: {text}
    </ViewLink>
  );
}

export function SamplingNotice({
  sources,
  summary: { sampled, estimates },
}: Pick<Overview, "sources" | "summary">): ReactNode {
  const own = sources.filter(({ completeness }) => completeness === "sampled");
  if (own.length === 0) return null;
  const named = own
    .slice(0, NAMED)
    .map(({ service, keptShare }) => (keptShare ? `${service} (${formatShare(keptShare)} kept)` : service));
  return (
    <Notice>
      Spans from {named.join(", ")}
      {own.length > NAMED && ` and ${plural(own.length - NAMED, "more service")}`} are sampled, so every number and
      chart here counts only what was kept.{" "}
      {estimates
        ? `Estimated, not counted: about ${formatNumber(estimates.demand)} operations and ${formatNumber(estimates.attempts)} attempts in all.`
        : sampled > 0
          ? `No estimate is given, because some of the ${formatCount(sampled)} sampled operations span several traces.`
          : "If errors are kept more often than the rest, failures look far commoner than they are."}
    </Notice>
  );
}
