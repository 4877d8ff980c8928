import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";

/** Something that affects how the numbers on the page should be read. */
export function Notice({ children }: { children: ReactNode }): ReactNode {
  return (
    <p className="flex gap-2 border-watch border-l-2 bg-raised px-3 py-2">
      <TriangleAlert aria-hidden className="mt-0.5 size-4 shrink-0 text-watch" />
      <span className="min-w-0 break-words">{children}</span>
    </p>
  );
}
