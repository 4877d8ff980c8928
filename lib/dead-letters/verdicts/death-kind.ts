import type { TraceNode } from "../../ledger/assembly/trace-node";
import { describeCause } from "../ingest/cause";
import { type CauseKind, classifyCause, classifyError } from "./cause-kind";
import { findFailedCalls, showsFailure } from "./delivery-end";
import { endsDelivery } from "./harm";
import type { ObservedDeadLetter } from "./input";
import { isKind } from "./trace-index";

/** Reasons that wrap another error without quoting it. */
const WRAPPER = /^(?:[\w.]+: )?(?:fetch failed|Listener failed|Listener method '.*' threw exception)$/;

/**
 * Classifies why a message died. The application's reason decides, if there is one. Otherwise the error of the last
 * failed delivery decides. If that error is missing or only wraps another, the last failed call decides.
 */
export function classifyDeath(subject: ObservedDeadLetter): CauseKind {
  const { letter, around, details } = subject;
  const stated = letter.reason === null ? classifyCause(describeCause(letter, null)) : classifyError(letter.reason);
  const last = around.deliveries.findLast((delivery) => showsFailure(delivery, subject));
  if (!last || (letter.reason !== null && !WRAPPER.test(letter.reason))) return stated;
  const classifySpan = ({ fact }: TraceNode): CauseKind => {
    const { status = 0, error = "" } = details.get(fact) ?? {};
    return classifyError(status >= 400 ? `HTTP ${status}` : error);
  };
  const call = findFailedCalls(last, subject).findLast((node) => !isKind(node, "internal"));
  const isLast = call && last.beneath.every((node) => node.fact.start <= call.fact.end || endsDelivery(node, subject));
  const own = classifySpan(last.span);
  return own === "unknown" && isLast ? classifySpan(call) : own;
}
