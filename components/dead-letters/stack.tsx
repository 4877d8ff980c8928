import type { ReactNode } from "react";

/** A stacked bar of counts. The bar is hidden from screen readers, so the figures must also be shown beside it. */
export function Stack({ parts }: { parts: { name: string; count: number; color: string }[] }): ReactNode {
  return (
    <div aria-hidden className="flex h-2.5 w-full gap-px bg-raised">
      {parts.map(
        ({ name, count, color }) =>
          count > 0 && <span key={name} className="min-w-0.5" style={{ flexGrow: count, background: color }} />,
      )}
    </div>
  );
}
