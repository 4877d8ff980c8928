"use client";

import type { ReactNode } from "react";
import { useSettings } from "../view/settings";

/** Back goes to the page before. */
export function Pager({ next, label = "Next page" }: { next: string | null; label?: string }): ReactNode {
  const { settings, ask } = useSettings();
  const turn = (cursor: string | null) => (): void => {
    ask({ cursor });
    scrollTo(0, 0);
  };
  if (!next && !settings.cursor) return null;
  return (
    <div className="flex justify-center gap-2">
      {settings.cursor && (
        <button type="button" className="control" onClick={turn(null)}>
          First page
        </button>
      )}
      {next && (
        <button type="button" className="control" onClick={turn(next)}>
          {label}
        </button>
      )}
    </div>
  );
}
