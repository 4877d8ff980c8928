import type { ReactNode } from "react";
import { formatLayer, formatShare, plural } from "@/lib/format";
import { chooseScale } from "@/lib/model/scale";
import type { SeededModel } from "@/lib/model/what-if";

export function Assumptions({ seeded: { model, sample } }: { seeded: SeededModel }): ReactNode {
  const unlimited = model.layers.filter(({ workers }) => workers === null);
  const scale = chooseScale(model);
  return (
    <section aria-label="Assumptions">
      <h2>What the model assumes</h2>
      <ul className="mt-1.5 flex list-disc flex-col gap-1 break-words pl-4 text-muted">
        <li>Demand, each callee's own work and its errors are as they were, moment by moment, whatever you change.</li>
        <li>
          Each layer calls the next once, along the busiest path. Other calls count as their caller's own work. Queues
          are first in, first out, and start empty.
        </li>
        <li>
          The settings were read from {plural(sample, "operation")}. A limit that nothing reached or reported cannot be
          seen.
        </li>
        {unlimited.length > 0 && (
          <li>
            No span gives <code>bulkhead.limit</code> at {unlimited.map(formatLayer).join(", ")}, so less load does not
            make that any quicker unless you give its workers.
          </li>
        )}
        {scale < 1 && <li>It is played in miniature, with {formatShare(scale)} of the demand and of the capacity.</li>}
      </ul>
    </section>
  );
}
