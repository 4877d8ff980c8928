"use client";

import { useRouter } from "next/navigation";
import { useEffect } from "react";

/** Shows the page afresh, again and again, while something is under way. */
export function useRefresh(underWay: boolean, everyMs = 1000): void {
  const router = useRouter();
  useEffect(() => {
    const timer = underWay ? setInterval(() => document.hidden || router.refresh(), everyMs) : undefined;
    return () => clearInterval(timer);
  }, [underWay, everyMs, router]);
}
