"use client";

import { useSearchParams } from "next/navigation";
import { useEffect, useRef, useState } from "react";
import type { Window } from "@/lib/queries/core/window";
import type { ResubmitEstimate } from "@/lib/queries/resubmits/answers";
import { fetchApi } from "../view/api";
import { buildHref, FILTERS } from "../view/href";

/** The estimate reads spans, so it is renewed far less often than the other figures. */
const RENEW_MS = 30_000;

interface EstimateState {
  answer?: ResubmitEstimate;
  failure?: string;
}

/**
 * Fetches the estimate after the page is shown, and again when the window has moved or `demand` has changed. The last
 * answer stays in view meanwhile.
 */
export function useResubmitEstimate({ from, to }: Window, demand?: number): EstimateState {
  const current = useSearchParams();
  const view = buildHref("", {}, current, ["from", "to", ...FILTERS]);
  const url = buildHref("/api/resubmits", { from, to }, current, FILTERS);
  const [state, setState] = useState<EstimateState & { view: string }>();
  const wanted = useRef({ url, demand });
  useEffect(() => {
    wanted.current = { url, demand };
  }, [url, demand]);

  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let answered: typeof wanted.current | undefined;
    let timer: number;
    async function renew(): Promise<void> {
      const asked = wanted.current;
      try {
        if (asked !== answered) setState({ view, answer: await (await fetchApi(asked.url, { signal })).json() });
        answered = asked;
      } catch (error) {
        if (!signal.aborted) setState({ view, failure: (error as Error).message });
      }
      if (!signal.aborted) timer = window.setTimeout(renew, RENEW_MS);
    }
    void renew();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [view]);
  return state?.view === view ? state : {};
}
