import { Check, CheckCheck, CircleHelp, Hourglass, type LucideIcon, Minus, X } from "lucide-react";
import type { ReactNode } from "react";
import { VERDICT_WORDS } from "@/lib/dead-letters/audit/words";
import { formatCount } from "@/lib/format";
import { VERDICTS, type Verdict } from "@/lib/store/dead-letters/store";
import { IconLabel } from "../outcome";
import { Stack } from "./stack";

/** A verdict that means the same as an outcome has that outcome's colour. */
const VERDICT_STYLES: Record<Verdict, [color: string, Icon: LucideIcon]> = {
  safe: ["var(--useful)", Check],
  already_done: ["var(--unsent)", CheckCheck],
  effect_uncertain: ["var(--uncertain)", CircleHelp],
  expired: ["var(--expired)", Hourglass],
  will_fail_again: ["var(--failed)", X],
  unknown: ["var(--neutral)", Minus],
};

export function VerdictLabel({ verdict }: { verdict: Verdict }): ReactNode {
  const [color, Icon] = VERDICT_STYLES[verdict];
  return <IconLabel label={VERDICT_WORDS[verdict].label} color={color} Icon={Icon} />;
}

export function VerdictMix({ verdicts }: { verdicts: Record<Verdict, number> }): ReactNode {
  const present = VERDICTS.filter((verdict) => verdicts[verdict] > 0);
  return (
    <span className="flex flex-wrap gap-x-3 gap-y-0.5">
      {present.map((verdict) => (
        <span key={verdict} className="inline-flex items-center gap-1">
          {formatCount(verdicts[verdict])} <VerdictLabel verdict={verdict} />
        </span>
      ))}
    </span>
  );
}

export const VerdictStack = ({ verdicts }: { verdicts: Record<Verdict, number> }): ReactNode => (
  <Stack
    parts={VERDICTS.map((verdict) => ({
      name: VERDICT_WORDS[verdict].label,
      count: verdicts[verdict],
      color: VERDICT_STYLES[verdict][0],
    }))}
  />
);
