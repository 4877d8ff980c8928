"use client";

import type { ReactNode } from "react";
import { formatDuration } from "@/lib/format";
import type { OperationItem } from "@/lib/queries/operations/list";
import {
  FAILURES,
  type OperationResubmits,
  type ResubmitEvidence,
  type ResubmitPair,
} from "@/lib/queries/resubmits/answers";
import { UNKNOWN_REASONS } from "@/lib/queries/resubmits/words";
import { OperationLink } from "../operations/table";
import { useApi } from "../view/api";
import { buildOperationApiUrl } from "../view/href";
import { ResubmitNote } from "./line";

export const EVIDENCE_WORDS: Record<ResubmitEvidence, string> = {
  failure: "after a failure",
  hangUp: "after hanging up",
  stillRunning: "while it was still running",
};

const ESTIMATE_TAG = (
  <span className="tag" title="No span joins the two requests, so demand counts both">
    estimate
  </span>
);

export const formatGap = ({ earlier, resubmit }: ResubmitPair): string =>
  formatDuration(resubmit.startedAt - earlier.startedAt);

/** Links an untagged operation to the request that it likely repeats, and to the request that likely repeats it. */
export function OperationResubmitLinks({ operation }: { operation: OperationItem }): ReactNode {
  const url = operation.identity === "inferred" ? buildOperationApiUrl(operation, "resubmits") : null;
  const { answer, failure } = useApi<OperationResubmits>(url);
  if (failure) return <ResubmitNote muted>Resubmits could not be looked up: {failure}</ResubmitNote>;
  if (!answer) return null;
  const { resubmitOf, resubmittedAs, unknown } = answer;
  const showsUnknown = unknown && !resubmittedAs && FAILURES.includes(operation.outcome);
  if (!resubmitOf && !resubmittedAs && !showsUnknown) return null;
  return (
    <div className="flex flex-col gap-1">
      {resubmitOf && (
        <ResubmitNote>
          Likely a resubmit of <OperationLink operation={resubmitOf.earlier} className="link break-all" />. The same
          client repeated that request {formatGap(resubmitOf)} later, {EVIDENCE_WORDS[resubmitOf.evidence]}.{" "}
          {ESTIMATE_TAG}
        </ResubmitNote>
      )}
      {resubmittedAs && (
        <ResubmitNote>
          Likely resubmitted as <OperationLink operation={resubmittedAs.resubmit} className="link break-all" />. The
          same client repeated this request {formatGap(resubmittedAs)} later, {EVIDENCE_WORDS[resubmittedAs.evidence]}.{" "}
          {ESTIMATE_TAG}
        </ResubmitNote>
      )}
      {showsUnknown && (
        <ResubmitNote muted>
          Goodput cannot tell whether the user tried again, because {UNKNOWN_REASONS[unknown]}.
        </ResubmitNote>
      )}
    </div>
  );
}
