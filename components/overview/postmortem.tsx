"use client";

import * as Popover from "@radix-ui/react-popover";
import { FileDown } from "lucide-react";
import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import type { Window } from "@/lib/queries/core/window";
import { buildHref } from "../view/href";

const FORMATS = { html: "One HTML file", markdown: "Markdown" };

export function Postmortem({ window: { from, to } }: { window: Window }): ReactNode {
  const current = useSearchParams();
  return (
    <Popover.Root>
      <Popover.Trigger className="control">
        <FileDown aria-hidden className="size-4" /> <span className="max-sm:sr-only">Postmortem</span>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content aria-label="Postmortem" align="end" sideOffset={4} collisionPadding={8} className="panel p-1">
          {Object.entries(FORMATS).map(([format, words]) => (
            <a
              key={format}
              download
              className="choice hover:bg-raised"
              href={buildHref("/api/report", { from, to, format, tz: null }, current)}
            >
              {words}
            </a>
          ))}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
