"use client";

import type { ReactNode } from "react";
import { useSettings } from "../view/settings";

/** Buttons for the next and the first page of a list. The browser's Back button goes to the previous page. */
export function Pager({ next, label = "Next page" }: { next: string | null; label?: string }): ReactNode {
  const { settings, navigate } = useSettings();
  const goToPage = (cursor: string | null) => (): void => {
    navigate({ cursor });
    scrollTo(0, 0);
  };
  if (!next && !settings.cursor) return null;
  return (
    <div className="flex justify-center gap-2">
      {settings.cursor && (
        <button type="button" className="control" onClick={goToPage(null)}>
          First page
        </button>
      )}
      {next && (
        <button type="button" className="control" onClick={goToPage(next)}>
          {label}
        </button>
      )}
    </div>
  );
}
