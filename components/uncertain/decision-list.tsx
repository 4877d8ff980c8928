import type { ReactNode } from "react";
import type { ResolutionItem } from "@/lib/queries/operations/detail";
import { OperationLink } from "../operations/table";
import { Time } from "../view/clock";

/** Lists who resolved uncertain operations, how and when. With `linked`, each line links to its operation. */
export function DecisionList({ decisions, linked }: { decisions: ResolutionItem[]; linked?: boolean }): ReactNode {
  return (
    <section aria-label="Decisions">
      <h2>{linked ? "Latest decisions" : "Decisions"}</h2>
      <ul className="mt-1">
        {decisions.map(({ id, scope, environment, outcome, at, actor, note }) => (
          <li key={`${id} ${at}`} className="break-words border-t py-1.5">
            <span className="text-muted">
              <Time at={at} dated />
            </span>{" "}
            {actor} recorded that{" "}
            {linked ? (
              <OperationLink operation={{ id, scope: scope || null, environment: environment || null }} />
            ) : (
              "it"
            )}{" "}
            <strong className="font-medium">{outcome === "completed" ? "took effect" : "did not take effect"}</strong>
            {note ? `: ${note}` : "."}
          </li>
        ))}
      </ul>
    </section>
  );
}
