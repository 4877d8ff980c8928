"use client";

import type { ReactNode } from "react";
import { plural } from "@/lib/format";
import type { Window } from "@/lib/queries/core/window";
import type { OperationItem } from "@/lib/queries/operations/list";
import type { ResubmitPair } from "@/lib/queries/resubmits/answers";
import { describeResubmits } from "@/lib/queries/resubmits/words";
import { HorizontalScroll } from "../horizontal-scroll";
import { OperationLink } from "../operations/table";
import { OutcomeLabel } from "../outcome";
import { Time } from "../view/clock";
import { Toolbar } from "../view/toolbar";
import { SEARCHING } from "./line";
import { EVIDENCE_WORDS, formatGap } from "./operation-links";
import { useResubmitEstimate } from "./use-estimate";

const DAY_MS = 86_400_000;

function OperationCell({ operation }: { operation: OperationItem }): ReactNode {
  return (
    <td className="text">
      <span className="flex gap-x-3 gap-y-0.5 max-sm:flex-col sm:items-center">
        <OperationLink operation={operation} className="link max-w-28 truncate xl:max-w-64" />
        <OutcomeLabel outcome={operation.outcome} />
      </span>
    </td>
  );
}

function PairTable({ pairs, dated }: { pairs: ResubmitPair[]; dated: boolean }): ReactNode {
  return (
    <HorizontalScroll label="Examples of resubmits">
      <table className="ledger">
        <thead>
          <tr>
            <th>Earlier request</th>
            <th className="text">Likely resubmit</th>
            <th className="text">Sent again</th>
            <th className="text">Name</th>
            <th>Resubmitted at</th>
          </tr>
        </thead>
        <tbody>
          {pairs.map((pair) => (
            <tr key={pair.earlier.id} className="hover:bg-raised">
              <OperationCell operation={pair.earlier} />
              <OperationCell operation={pair.resubmit} />
              <td className="text max-sm:min-w-28 max-sm:whitespace-normal">
                {formatGap(pair)} later, {EVIDENCE_WORDS[pair.evidence]}
              </td>
              <td className="text max-w-56 truncate" title={pair.resubmit.name ?? undefined}>
                {pair.resubmit.name}
              </td>
              <td>
                <Time at={pair.resubmit.startedAt} precision="millisecond" dated={dated} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </HorizontalScroll>
  );
}

export function ResubmitsPage({ window }: { window: Window }): ReactNode {
  const { answer, failure } = useResubmitEstimate(window);
  return (
    <>
      <Toolbar window={window} />
      <div className="flex max-w-4xl flex-col gap-2">
        <h1>Likely resubmits</h1>
        <p className="text-base" role="status">
          {answer ? describeResubmits(answer) : (failure ?? SEARCHING)}
        </p>
        <p className="text-muted">
          A resubmit is the same method, path and query from the same client, soon after a failure or during a long
          wait. Goodput does not see request bodies. To count such tries exactly, as one operation, give them the same{" "}
          <code>operation.id</code>.
        </p>
      </div>
      {answer && answer.examples.length > 0 && (
        <div>
          <h2>{plural(answer.examples.length, "example")}</h2>
          <PairTable pairs={answer.examples} dated={window.to - window.from > DAY_MS} />
        </div>
      )}
    </>
  );
}
