import type { ReactNode } from "react";

/** Draws a share as a bar. Screen readers skip the bar, so the number must be shown beside it. */
export function Bar({
  share,
  color,
  className = "w-full",
}: {
  share: number;
  color: string;
  className?: string;
}): ReactNode {
  return (
    <span aria-hidden className={`inline-block h-2 bg-raised ${className}`}>
      <span className="block h-full" style={{ width: `${100 * Math.min(1, share)}%`, background: color }} />
    </span>
  );
}
