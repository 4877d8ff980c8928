// The sentences about resubmits that the pages and the report share.
import { formatCount, formatShare, plural } from "../../format";
import type { Totals } from "../core/summary";
import { FAILURES, type ResubmitEstimate, type UnknownReason } from "./answers";

export const UNKNOWN_REASONS: Record<UnknownReason, string> = {
  sharedAddress: "many users share one address, such as a load balancer's",
  unrecorded: "the spans do not record the client or the path",
  polling: "the same clients keep sending the same request, as a poll does",
  sampled: "the traces are sampled",
  sealed: "some of this time is sealed, and its spans are gone",
  tooBusy: "there are too many spans to search in this time",
};

/** Tagged operations hold their own resubmits. A window with no failure is worth a sentence only if some were found. */
export const isWorthSaying = ({ inferred, outcomes }: Totals, estimate: number | null | undefined): boolean =>
  Boolean(estimate) || (inferred > 0 && FAILURES.some((outcome) => outcomes[outcome] > 0));

export function describeResubmits({ demand, estimate, candidates, examined, unknown }: ResubmitEstimate): string {
  const because = unknown ? `, because ${UNKNOWN_REASONS[unknown.reason]}` : "";
  if (estimate === null) return `Goodput cannot tell how many operations are users trying again${because}.`;
  const isSample = examined < candidates;
  const rounded = isSample ? Math.min(demand, Number(estimate.toPrecision(2))) : estimate;
  const basis = isSample
    ? ` from ${formatCount(examined)} of ${formatCount(candidates)} failed or slow operations`
    : "";
  const found =
    estimate === 0
      ? `No operation looks like a user trying again. This is an estimate${basis}.`
      : `About ${formatCount(rounded)} of the ${plural(demand, "operation")} ${rounded === 1 ? "looks like a user" : "look like users"} trying again. This is an estimate${basis}, and demand still counts them.`;
  return unknown
    ? `${found} There may be more: for ${formatShare(unknown.share)} of the failed or slow requests Goodput cannot tell${because}.`
    : found;
}
