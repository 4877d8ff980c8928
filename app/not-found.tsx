import type { ReactNode } from "react";
import { EmptyState } from "@/components/empty-state";
import { ViewLink } from "@/components/view/link";

export default function NotFound(): ReactNode {
  return (
    <EmptyState title="There is no such page" level="h1">
      <ViewLink to="/" className="link">
        Go to the overview
      </ViewLink>
      , or search for an id above.
    </EmptyState>
  );
}
