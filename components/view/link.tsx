"use client";

import Link from "next/link";
import { useRouter, useSearchParams } from "next/navigation";
import type { ComponentProps, ReactNode } from "react";
import { buildHref, type LinkSettings } from "./href";

type ViewLinkProps = Omit<ComponentProps<typeof Link>, "href"> & { to: string; settings?: LinkSettings };

/** A link that keeps the window, the filters and the time zone. */
export function ViewLink({ to, settings = {}, ...rest }: ViewLinkProps): ReactNode {
  return <Link prefetch={false} href={buildHref(to, settings, useSearchParams())} {...rest} />;
}

/**
 * A figure that links to the operations that it counts. The link fixes the window, so that the list matches the figure.
 */
export function DrillDownLink({
  window,
  settings,
  ...rest
}: Omit<ViewLinkProps, "to"> & { to?: string; window: { from: number; to: number } }): ReactNode {
  return (
    <ViewLink
      to="/operations"
      settings={{ from: window.from, to: window.to, ...settings }}
      className="figure"
      {...rest}
    />
  );
}

/** Returns a function that opens a page, and keeps the same settings as a `ViewLink` does. */
export function useOpenPage(): (to: string, settings?: LinkSettings) => void {
  const router = useRouter();
  const current = useSearchParams();
  return (to, settings = {}) => router.push(buildHref(to, settings, current));
}
