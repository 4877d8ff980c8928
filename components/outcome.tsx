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

interface OutcomeStyle {
  label: string;
  color: string;
  Icon: LucideIcon;
}

const makeStyle = (label: string, color: string, Icon: LucideIcon): OutcomeStyle => ({
  label,
  color: `var(--${color})`,
  Icon,
});

/** Each outcome has one colour and one icon, which every page uses. */
export const OUTCOME_STYLES: Record<Outcome, OutcomeStyle> = {
  useful: makeStyle("useful", "useful", Check),
  degraded: makeStyle("degraded", "degraded", LifeBuoy),
  late: makeStyle("late", "late", Clock),
  expired: makeStyle("expired", "expired", Hourglass),
  uncertain: makeStyle("uncertain", "uncertain", CircleHelp),
  rejected: makeStyle("rejected", "rejected", Ban),
  failed: makeStyle("failed", "failed", X),
  superseded: makeStyle("superseded", "neutral", Minus),
  deadLettered: makeStyle("dead-lettered", "dead", Archive),
  pending: makeStyle("pending", "pending", Ellipsis),
  succeeded: makeStyle("succeeded", "useful", Check),
  unsent: makeStyle("unsent", "unsent", Unplug),
  abandoned: makeStyle("abandoned", "late", UserX),
  cancelled: makeStyle("cancelled", "neutral", Minus),
};

/** Background work serves no user, so a run that went well is shown as "succeeded" and not as "useful". */
export const toShownOutcome = (outcome: OperationOutcome, background: string | null): Outcome =>
  background && outcome === "useful" ? "succeeded" : outcome;

export const OutcomeLabel = ({ outcome }: { outcome: Outcome }): ReactNode => (
  <IconLabel {...OUTCOME_STYLES[outcome]} />
);

/** A label with a coloured icon before it. */
export function IconLabel({ label, color, Icon }: OutcomeStyle): ReactNode {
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
