"use client";

import { useEffect, useState } from "react";

/** Asks the API. It rejects with a message that a person can read. */
export async function ask(url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch(() => {
    throw new Error("Goodput is not answering. Check that it is running, and try again.");
  });
  if (response.ok) return response;
  throw new Error(
    (await response.json().catch(() => ({}))).error ??
      `Goodput answered ${response.status}. Its terminal has the cause.`,
  );
}

/** Both are undefined while it is loading, or has no `url` to ask. */
export function useAnswer<T>(url: string | null): { answer?: T; failure?: string } {
  const [state, setState] = useState<{ url: string; answer?: T; failure?: string }>();
  useEffect(() => {
    if (url === null) return;
    const leaving = new AbortController();
    ask(url, { signal: leaving.signal })
      .then(async (response) => setState({ url, answer: await response.json() }))
      .catch(({ message }: Error) => leaving.signal.aborted || setState({ url, failure: message }));
    return () => leaving.abort();
  }, [url]);
  return state?.url === url ? state : {};
}
