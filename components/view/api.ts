"use client";

import { useEffect, useState } from "react";

/** Fetches from the API. On any failure it rejects with a message that can be shown to a person. */
export async function fetchApi(url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch(() => {
    throw new Error("Goodput is not answering. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  throw new Error(
    (await response.json().catch(() => ({}))).error ??
      `Goodput answered ${response.status}. Its terminal has the cause.`,
  );
}

/** Fetches JSON from the API. `answer` and `failure` are both undefined while it loads, and if `url` is null. */
export function useApi<T>(url: string | null): { answer?: T; failure?: string } {
  const [state, setState] = useState<{ url: string; answer?: T; failure?: string }>();
  useEffect(() => {
    if (url === null) return;
    const controller = new AbortController();
    fetchApi(url, { signal: controller.signal })
      .then(async (response) => setState({ url, answer: await response.json() }))
      .catch(({ message }: Error) => controller.signal.aborted || setState({ url, failure: message }));
    return () => controller.abort();
  }, [url]);
  return state?.url === url ? state : {};
}
