"use client";

import type { ReactNode } from "react";
import { EmptyState } from "./empty-state";
import { useRefresh } from "./view/refresh";

/** Replaces a page while the store cannot be reached, and keeps refreshing until the store is back. */
export function StoreUnavailable({ cause }: { cause: string }): ReactNode {
  useRefresh(true, 2000);
  return (
    <EmptyState title="No numbers can be shown just now" level="h1">
      Goodput is running, but {cause}. Senders are being asked to try again, and this page will come back by itself.
    </EmptyState>
  );
}
