"use client";

import Link from "next/link";
import { useSearchParams } from "next/navigation";
import type { ComponentProps, ReactNode } from "react";
import { buildHref, type LinkSettings } from "../view/href";

export const LIST_FILTERS = [
  "queue",
  "cause",
  "verdict",
  "status",
  "place",
  "owner",
  "messageId",
  "deadBefore",
  "replay",
] as const;

/** A link to the dead letters behind a figure. The link keeps the chosen queue, or every filter if `keep` is set. */
export function FilterLink({
  settings,
  keep,
  ...rest
}: Omit<ComponentProps<typeof Link>, "href"> & { settings: LinkSettings; keep?: boolean }): ReactNode {
  const href = buildHref("/dead-letters", settings, useSearchParams(), ["tz", ...(keep ? LIST_FILTERS : ["queue"])]);
  return (
    <Link
      prefetch={false}
      href={settings.queue === undefined ? `${href}#messages` : href}
      className="figure"
      {...rest}
    />
  );
}
