import type { ReactNode } from "react";

/** A row of named values. A value that is null or false is left out. */
export function FactList({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="flex flex-wrap gap-x-6 gap-y-3 border-y py-3 sm:gap-x-8">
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
