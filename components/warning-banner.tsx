import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

/** A warning about something that affects how the numbers on the page should be read. */
export function WarningBanner({ children, action }: { children: ReactNode; action?: ReactNode }): ReactNode {
  return (
    <div className="flex flex-wrap gap-2 border-watch border-l-2 bg-raised px-3 py-2">
      <TriangleAlert aria-hidden className="mt-0.5 size-4 shrink-0 text-watch" />
      <p className="min-w-0 flex-1 basis-64 break-words">{children}</p>
      {action && <div className="ml-6 self-center">{action}</div>}
    </div>
  );
}
