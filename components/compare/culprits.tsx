import type { ReactNode } from "react";
import { formatCount, formatShare } from "@/lib/format";
import { DEMAND_DIMENSIONS, DIMENSION_TABLE } from "@/lib/ledger/dimensions";
import type { Culprits } from "@/lib/queries/compare/culprits";
import { Bar } from "../bar";
import { ATTEMPTS } from "../charts/series";
import { ViewLink } from "../view/link";

/** The ledger derives these keys, so a scan of the spans would not find them. */
const DERIVED: string[] = [
  "layer",
  "span name",
  ...DEMAND_DIMENSIONS.map((dimension) => DIMENSION_TABLE[dimension].attribute),
];

export function CulpritList({ culprits, wasted, rest }: Culprits): ReactNode {
  if (wasted === 0) return <p className="text-muted">No attempt in the sample of B was wasted.</p>;
  if (rest === 0)
    return (
      <p className="text-muted">
        Every attempt in the sample was wasted, so there is nothing to set them against. Choose a healthy period as A.
      </p>
    );
  return (
    <>
      {culprits.length === 0 && <p>No attribute sets the wasted attempts apart by more than chance could.</p>}
      <ol>
        {culprits.map(({ key, value, ...shares }) => (
          <li
            key={`${key}=${value}`}
            className="grid grid-cols-[1fr_9rem] items-center gap-x-4 border-t py-1.5 sm:grid-cols-[1fr_15rem]"
          >
            <span className="min-w-0 font-mono text-xs [overflow-wrap:anywhere]">
              <span className="text-muted">{key} </span>
              {DERIVED.includes(key) ? (
                value
              ) : (
                <ViewLink to="/search" settings={{ q: `${key}=${value}`, scan: 1 }} className="link">
                  {value}
                </ViewLink>
              )}
            </span>
            <span className="grid grid-cols-[1fr_5.5rem] items-center gap-x-2 whitespace-nowrap text-xs">
              <Bar share={shares.wasted} color={ATTEMPTS} />
              <span>
                {formatShare(shares.wasted)} <span className="text-muted">wasted</span>
              </span>
              <Bar share={shares.rest} color="var(--neutral)" />
              <span>
                {formatShare(shares.rest)} <span className="text-muted">rest</span>
              </span>
            </span>
          </li>
        ))}
      </ol>
      <p className="mt-2 text-muted text-xs">
        Sampled: the share of {formatCount(wasted)} wasted attempts in B that have each value, against{" "}
        {formatCount(rest)} in A and B that were not wasted.
      </p>
    </>
  );
}
