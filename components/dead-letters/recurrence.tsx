import clsx from "clsx";
import type { ReactNode } from "react";
import type { Recurrence } from "@/lib/dead-letters/audit/recurrence";
import { recurrenceLabel, recurrenceSentence } from "@/lib/dead-letters/audit/words";

export function RecurrenceTag({ recurred }: { recurred: Recurrence | null }): ReactNode {
  return (
    recurred && (
      <span
        className={clsx("tag", recurred.count > 0 ? "text-harm" : "text-watch")}
        title={recurrenceSentence(recurred)}
      >
        {recurrenceLabel(recurred)}
      </span>
    )
  );
}
