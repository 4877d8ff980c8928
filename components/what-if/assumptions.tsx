import type { ReactNode } from "react";
import { sum } from "@/lib/collections";
import { formatShare, type NamedLayer, plural } from "@/lib/format";
import { chooseScale } from "@/lib/model/scale";
import type { SeededModel } from "@/lib/model/what-if";

const listCallees = (layers: NamedLayer[]): string => layers.map(({ callee }) => callee).join(" or ");

export function Assumptions({ seeded: { model, sample, isEstimated } }: { seeded: SeededModel }): ReactNode {
  const unlimited = model.layers.filter(({ workers }) => workers === null);
  const inferred = model.layers.filter(({ workersInferred }) => workersInferred);
  const backlog = sum(model.layers.map((layer) => layer.backlog));
  const scale = chooseScale(model);
  return (
    <section aria-label="Assumptions">
      <h2>What the model assumes</h2>
      <ul className="mt-1.5 flex list-disc flex-col gap-1 break-words pl-4 text-muted">
        <li>Demand, each callee's own work and its errors are as they were, moment by moment, whatever you change.</li>
        <li>
          Each layer calls the next at most once, along the path with the most trouble, or else the busiest. Other calls
          count as their caller's own work. Queues are first in, first out.
        </li>
        <li>
          {backlog > 0
            ? `It starts with ${plural(backlog, "request")} waiting, as the window did. A lower queue bound drops those beyond it.`
            : "It starts with empty queues."}{" "}
          Your changes apply from the start of the window.
        </li>
        <li>
          The settings were read from {plural(sample, "operation")}. A limit that nothing reached or reported cannot be
          seen.
        </li>
        {isEstimated && <li>The spans are sampled, so the load is an estimate. It looks more uneven than it was.</li>}
        {unlimited.length > 0 && (
          <li>
            No span gives <code>bulkhead.limit</code> at {listCallees(unlimited)}, so load does not change the speed
            there unless you give the workers. The model may then overrate retries.
          </li>
        )}
        {inferred.length > 0 && (
          <li>
            No span gives <code>bulkhead.limit</code> at {listCallees(inferred)}, so the workers there are worked out
            from how fast its queue was served.
          </li>
        )}
        {scale < 1 && <li>It is played in miniature, with {formatShare(scale)} of the demand and of the capacity.</li>}
      </ul>
    </section>
  );
}
