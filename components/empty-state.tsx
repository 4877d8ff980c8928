import type { ReactNode } from "react";

/** Says why there is nothing to show, and what to do next. */
export function EmptyState({
  title,
  level: Heading = "h2",
  children,
}: {
  title: string;
  level?: "h1" | "h2";
  children: ReactNode;
}): ReactNode {
  return (
    <div className="mx-auto max-w-xl py-16 text-center">
      <Heading className="text-base">{title}</Heading>
      <p className="mt-1 break-words text-muted">{children}</p>
    </div>
  );
}
