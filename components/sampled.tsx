import type { ReactNode } from "react";

/** A tag for a figure that counts only the traces that a sampler kept. */
export function SampledTag(): ReactNode {
  return (
    <span
      className="tag ml-1.5 border-watch align-middle text-watch"
      title="Only the traces that a sampler kept are counted"
    >
      sampled
    </span>
  );
}
