import type { ReactNode } from "react";

/** Lets content that is wider than the screen scroll sideways, by touch or by keyboard. */
export function HorizontalScroll({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable by keyboard
    <section aria-label={label} tabIndex={0} className="relative min-w-0 overflow-x-auto">
      {children}
    </section>
  );
}
