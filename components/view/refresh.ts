"use client";

import { useRouter } from "next/navigation";
import { useEffect } from "react";

/** Refreshes the page every `everyMs` while `enabled` is true and the tab is visible. */
export function useRefresh(enabled: boolean, everyMs = 1000): void {
  const router = useRouter();
  useEffect(() => {
    const timer = enabled ? setInterval(() => document.hidden || router.refresh(), everyMs) : undefined;
    return () => clearInterval(timer);
  }, [enabled, everyMs, router]);
}
