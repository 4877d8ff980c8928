import clsx from "clsx";
import { Info, OctagonAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { Severity } from "@/lib/config/alert-names";

const MARKS = {
  critical: { Icon: OctagonAlert, className: "text-harm" },
  warning: { Icon: TriangleAlert, className: "text-watch" },
  info: { Icon: Info, className: "text-muted" },
};

/** The mark of something that has ended is grey. */
export function SeverityMark({ severity, over }: { severity: Severity; over?: boolean }): ReactNode {
  const { Icon, className } = MARKS[severity];
  return (
    <Icon
      role="img"
      aria-label={severity}
      className={clsx("mt-0.5 size-4 shrink-0", over ? "text-muted" : className)}
    />
  );
}
