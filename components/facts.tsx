import type { ReactNode } from "react";

/** A row of named figures. One that is null or false is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="grid grid-cols-2 gap-x-8 gap-y-3 border-y py-3 sm:flex sm:flex-wrap">
      {Object.entries(facts).map(
        ([name, value]) =>
          value !== null &&
          value !== false && (
            <div key={name} className="min-w-0">
              <dt className="text-muted text-xs">{name}</dt>
              <dd className="break-words font-medium text-base">{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
