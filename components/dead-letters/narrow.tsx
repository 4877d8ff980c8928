"use client";

import Link from "next/link";
import { useSearchParams } from "next/navigation";
import type { ComponentProps, ReactNode } from "react";
import { buildHref, type Settings } from "../view/href";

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

/** A figure that lists the dead letters behind it. It keeps the chosen queue, or with `keep` every filter. */
export function Narrow({
  settings,
  keep,
  ...rest
}: Omit<ComponentProps<typeof Link>, "href"> & { settings: Settings; keep?: boolean }): ReactNode {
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
