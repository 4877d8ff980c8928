"use client";

import Link from "next/link";
import { useRouter, useSearchParams } from "next/navigation";
import type { ComponentProps, ReactNode } from "react";
import { hrefOf, type Settings } from "./href";

type Props = Omit<ComponentProps<typeof Link>, "href"> & { to: string; settings?: Settings };

/** A link that keeps the window, the filters and the time zone. */
export function ViewLink({ to, settings = {}, ...rest }: Props): ReactNode {
  return <Link prefetch={false} href={hrefOf(to, settings, useSearchParams())} {...rest} />;
}

/** A figure that opens the operations behind it. The window is pinned, so that the list matches the figure. */
export function Behind({
  window,
  settings,
  ...rest
}: Omit<Props, "to"> & { window: { from: number; to: number } }): ReactNode {
  return (
    <ViewLink
      to="/operations"
      settings={{ from: window.from, to: window.to, ...settings }}
      className="figure"
      {...rest}
    />
  );
}

export function useGo(): (to: string, settings?: Settings) => void {
  const router = useRouter();
  const current = useSearchParams();
  return (to, settings = {}) => router.push(hrefOf(to, settings, current));
}
