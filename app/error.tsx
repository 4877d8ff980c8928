"use client";

import type { ReactNode } from "react";
import { EmptyState } from "@/components/empty-state";

export default function ErrorPage(): ReactNode {
  return (
    <EmptyState title="This page could not be loaded" level="h1">
      Goodput may have stopped. If it is running, its terminal has the cause.{" "}
      <button type="button" className="link" onClick={() => location.reload()}>
        Try again
      </button>
      .
    </EmptyState>
  );
}
