import {
  Archive,
  Ban,
  Check,
  CircleHelp,
  Clock,
  Ellipsis,
  Hourglass,
  LifeBuoy,
  type LucideIcon,
  Minus,
  Unplug,
  UserX,
  X,
} from "lucide-react";
import type { ReactNode } from "react";
import type { AttemptOutcome, OperationOutcome } from "@/lib/ledger/facts/outcomes";

export type Outcome = OperationOutcome | AttemptOutcome | "degraded";

const look = (label: string, color: string, Icon: LucideIcon): { label: string; color: string; Icon: LucideIcon } => ({
  label,
  color: `var(--${color})`,
  Icon,
});

/** One colour and one shape for each outcome, on every page. */
export const OUTCOMES: Record<Outcome, ReturnType<typeof look>> = {
  useful: look("useful", "useful", Check),
  degraded: look("degraded", "degraded", LifeBuoy),
  late: look("late", "late", Clock),
  expired: look("expired", "expired", Hourglass),
  uncertain: look("uncertain", "uncertain", CircleHelp),
  rejected: look("rejected", "rejected", Ban),
  failed: look("failed", "failed", X),
  superseded: look("superseded", "neutral", Minus),
  deadLettered: look("dead-lettered", "dead", Archive),
  pending: look("pending", "pending", Ellipsis),
  succeeded: look("succeeded", "useful", Check),
  unsent: look("unsent", "unsent", Unplug),
  abandoned: look("abandoned", "late", UserX),
  cancelled: look("cancelled", "neutral", Minus),
};

export const OutcomeLabel = ({ outcome }: { outcome: Outcome }): ReactNode => <Marked {...OUTCOMES[outcome]} />;

/** A word with its shape and colour. */
export function Marked({ label, color, Icon }: ReturnType<typeof look>): ReactNode {
  return (
    <span className="inline-flex shrink-0 items-center gap-1 whitespace-nowrap">
      <Icon
        aria-hidden
        strokeWidth={2.75}
        className="size-[1.05em]"
        style={{ color: `color-mix(in srgb, ${color} 85%, var(--ink))` }}
      />
      {label}
    </span>
  );
}
