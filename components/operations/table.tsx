"use client";

import clsx from "clsx";
import type { ReactNode } from "react";
import { formatCount, formatDuration, plural } from "@/lib/format";
import { DIMENSIONS } from "@/lib/ledger/dimensions";
import { KIND_WORDS } from "@/lib/queries/core/background-kinds";
import type { OperationItem } from "@/lib/queries/operations/list";
import type { Sort } from "@/lib/store/partition";
import { choosePricing, type Pricing } from "../cost";
import { HorizontalScroll } from "../horizontal-scroll";
import { OutcomeLabel, toShownOutcome } from "../outcome";
import { SampledTag } from "../sampled";
import { Time, useClock } from "../view/clock";
import { toOperationTarget } from "../view/href";
import { ViewLink } from "../view/link";

/**
 * Each of these columns is shown if an operation on the page has a value for it. The name has a fixed column, and a
 * policy is too long to show.
 */
const OPTIONAL_COLUMNS = ["scope" as const, ...DIMENSIONS.filter((each) => each !== "name" && each !== "policy")];

export function OperationLink({
  operation,
  className = "link",
}: {
  operation: Pick<OperationItem, "id" | "scope" | "environment">;
  className?: string;
}): ReactNode {
  const [to, settings] = toOperationTarget(operation);
  return (
    <ViewLink to={to} settings={settings} title={operation.id} className={clsx("font-mono text-[13px]", className)}>
      {operation.id}
    </ViewLink>
  );
}

/** The tags that qualify an operation's outcome, such as "provisional" or "inferred". */
export function OperationTags({ operation }: { operation: OperationItem }): ReactNode {
  const { identity, provisional, degraded, duplicateEffects, background } = operation;
  return (
    <>
      {background && (
        <span className="tag" title={`Not counted as demand. ${KIND_WORDS[background].why}`}>
          background
        </span>
      )}
      {duplicateEffects > 0 && (
        <span className="tag border-harm text-harm">{plural(duplicateEffects, "duplicate")}</span>
      )}
      {degraded && (
        <span className="tag" title="It was useful only thanks to a fallback">
          degraded
        </span>
      )}
      {identity === "inferred" && !background && (
        <span className="tag" title="No span has operation.id, so it was inferred from its trace or message">
          inferred
        </span>
      )}
      {operation.sampled && <SampledTag />}
      {provisional && (
        <span className="tag" title="It was active in the last 30 seconds, so more spans may be on their way">
          provisional
        </span>
      )}
    </>
  );
}

interface OperationTableProps {
  operations: OperationItem[];
  pricing?: Pricing;
  sort?: Sort;
  onSort?(sort: Sort): void;
}

export function OperationTable({
  operations,
  pricing = choosePricing(false, undefined),
  sort,
  onSort,
}: OperationTableProps): ReactNode {
  const clock = useClock();
  const dimensions = OPTIONAL_COLUMNS.filter((name) => operations.some((operation) => operation[name] !== null));
  const dated = operations.some(
    ({ startedAt, provisional }) => !provisional && clock.date(startedAt) !== clock.date(operations[0]?.startedAt ?? 0),
  );
  const renderHeader = (label: string, by: Sort, reverse = by): ReactNode => {
    const sorted = sort === by || sort === reverse;
    return (
      <th aria-sort={sorted ? (sort === "oldest" ? "ascending" : "descending") : undefined}>
        {onSort ? (
          <button
            type="button"
            className={clsx("hover:text-ink", sorted && "text-ink")}
            onClick={() => onSort(sort === by ? reverse : by)}
          >
            {label}
            {sorted && (sort === "oldest" ? " ↑" : " ↓")}
          </button>
        ) : (
          label
        )}
      </th>
    );
  };

  return (
    <HorizontalScroll label="Operations">
      <table className="ledger">
        <thead>
          <tr>
            <th>Operation</th>
            <th className="text">Outcome</th>
            {renderHeader("Attempts", "attempts")}
            <th>Steps</th>
            {renderHeader(pricing.priced ? "Cost" : "Work", pricing.sort)}
            {renderHeader("Wasted", "waste")}
            <th>Took</th>
            {renderHeader(
              dated || !operations[0] ? "Started" : `Started, ${clock.date(operations[0].startedAt)}`,
              "started",
              "oldest",
            )}
            <th className="text pl-6!">Name</th>
            {dimensions.map((name) => (
              <th key={name} className="text capitalize">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {operations.map((operation) => (
            <tr
              key={JSON.stringify([operation.id, operation.scope, operation.environment, operation.identity])}
              className="hover:bg-raised"
            >
              <td className="max-w-32 truncate sm:max-w-72">
                <OperationLink operation={operation} />
              </td>
              <td className="text">
                <span className="flex gap-x-1.5 gap-y-0.5 max-sm:flex-col max-sm:items-start sm:items-center">
                  <OutcomeLabel outcome={toShownOutcome(operation.outcome, operation.background)} />
                  <OperationTags operation={operation} />
                </span>
              </td>
              <td className={clsx(operation.attempts > operation.steps && "font-semibold")}>
                {formatCount(operation.attempts)}
              </td>
              <td>{formatCount(operation.steps)}</td>
              <td>{pricing.format(pricing.of(operation.cost, operation.workMs))}</td>
              <td className={clsx(!operation.wastedMs && "text-muted")}>
                {operation.wastedMs ? formatDuration(operation.wastedMs) : 0}
              </td>
              <td>{formatDuration(operation.endedAt - operation.startedAt)}</td>
              <td>
                <Time at={operation.startedAt} precision="millisecond" dated={dated} />
              </td>
              {(["name", ...dimensions] as const).map((name) => (
                <td
                  key={name}
                  className={clsx("text max-w-56 truncate", name === "name" && "pl-6!")}
                  title={operation[name] ?? undefined}
                >
                  {operation[name]}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </HorizontalScroll>
  );
}
