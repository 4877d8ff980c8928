"use client";

import { useRouter } from "next/navigation";
import { useEffect } from "react";

const EVERY_MS = 1000;

/** Shows the page afresh every second while something is under way. */
export function useRefresh(underWay: boolean): void {
  const router = useRouter();
  useEffect(() => {
    const timer = underWay ? setInterval(() => document.hidden || router.refresh(), EVERY_MS) : undefined;
    return () => clearInterval(timer);
  }, [underWay, router]);
}
