import type { ReactNode } from "react";
import { formatCount, formatShare, UNKNOWN } from "@/lib/format";
import { toLayerParameter } from "@/lib/ledger/facts/layer";
import type { Window } from "@/lib/queries/core/window";
import type { LayerRow } from "@/lib/queries/layers/layers";
import { DrillDownLink } from "../view/link";

/** A layer's commonest errors, each as a share of its attempts. */
export function ErrorMix({ row, window, most }: { row: LayerRow; window: Window; most: number }): ReactNode {
  if (row.errors.length === 0) return UNKNOWN;
  const more = row.errors.length - most + (row.otherErrors?.errors ?? 0);
  return (
    <span className="inline-flex gap-x-3">
      {row.errors.slice(0, most).map(({ name, count }) => (
        <DrillDownLink
          key={name}
          window={window}
          settings={{ layer: toLayerParameter(row), error: name }}
          title={`${name}: ${formatCount(count)} attempts`}
          className="figure inline-flex gap-1"
        >
          <span className="max-w-28 truncate">{name}</span>
          <span className="text-muted">{formatShare(count / row.attempts)}</span>
        </DrillDownLink>
      ))}
      {more > 0 && <span className="text-muted">+{formatCount(more)}</span>}
    </span>
  );
}
