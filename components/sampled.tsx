import type { ReactNode } from "react";

const TAG = "tag ml-1.5 border-watch align-middle font-normal text-watch tracking-normal";

/** A tag for an operation that a sampler kept, or for a figure that counts only such operations. */
export function SampledTag(): ReactNode {
  return (
    <span className={TAG} title="Only the traces that a sampler kept are counted">
      sampled
    </span>
  );
}

/** A tag for a figure that was scaled up from sampled spans. `basis` says from how many. */
export function EstimateTag({ basis }: { basis: string | undefined }): ReactNode {
  return (
    basis && (
      <span className={TAG} title={basis}>
        estimate
      </span>
    )
  );
}
