import type { ReactNode } from "react";
import type { OperationItem } from "@/lib/queries/operations/list";
import { EmptyState } from "../empty-state";
import { ViewLink } from "../view/link";
import { OperationTable } from "./table";

/** Shown in place of an operation's page when no operation has the id, or when several have it. */
export function OperationMatches({ id, matches }: { id: string; matches: OperationItem[] }): ReactNode {
  if (matches.length === 0) {
    return (
      <EmptyState title="No operation has this id" level="h1">
        If it was inferred, a late span may have moved it to the operation that it belongs to.{" "}
        <ViewLink to="/search" settings={{ q: id }} className="link">
          Search for {id}
        </ViewLink>
        .
      </EmptyState>
    );
  }
  return (
    <>
      <h1>Several operations have this id, in different scopes or environments</h1>
      <OperationTable operations={matches} />
    </>
  );
}
