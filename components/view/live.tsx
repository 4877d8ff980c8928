"use client";

// Keeps a page up to date through server-sent events, and shows whether the page is live, paused or stale.
import clsx from "clsx";
import { Pause, Play } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useEffect, useRef, useState, useSyncExternalStore } from "react";
import type { LiveView } from "@/lib/requests/views";
import { useShortcut } from "../shell/keys";
import { Time } from "./clock";
import { buildHref, FILTERS } from "./href";
import { useSettings } from "./settings";

const SILENCE_TIMEOUT_MS = 8000;
const MAX_BACKOFF_MS = 10_000;
/** The delay before a new page connects. The page is already up to date, and needs the CPU to draw its charts. */
const FIRST_CONNECT_DELAY_MS = 700;

export interface Staleness {
  since: number;
  cause: string;
}

function subscribeToVisibility(onChange: () => void): () => void {
  document.addEventListener("visibilitychange", onChange);
  return () => document.removeEventListener("visibilitychange", onChange);
}

/**
 * Keeps a stream open until the returned function is called. After a failure it reconnects, with backoff and jitter.
 */
function followStream(
  url: string,
  firstWaitMs: number,
  update: (data: string) => void,
  setStale: (stale: Staleness | null) => void,
): () => void {
  let source: EventSource | undefined;
  let timer: number;
  let failures = 0;
  let lastEventAt = Date.now();
  const disconnect = (): void => {
    source?.close();
    clearTimeout(timer);
  };
  const retry = (cause: string): void => {
    disconnect();
    setStale({ since: lastEventAt, cause });
    timer = window.setTimeout(connect, (0.5 + Math.random() / 2) * Math.min(MAX_BACKOFF_MS, 1000 * 2 ** failures++));
  };
  const restartSilenceTimer = (): void => {
    clearTimeout(timer);
    timer = window.setTimeout(() => retry("Goodput is not answering"), SILENCE_TIMEOUT_MS);
  };
  const onEvent = (): void => {
    failures = 0;
    lastEventAt = Date.now();
    setStale(null);
    restartSilenceTimer();
  };
  function connect(): void {
    source = new EventSource(url);
    source.addEventListener("update", ({ data }) => update(data));
    for (const event of ["update", "alive"]) source.addEventListener(event, onEvent);
    source.addEventListener("failure", ({ data }) => retry(JSON.parse(data)));
    source.addEventListener("error", () => retry("the connection to Goodput was lost"));
    restartSilenceTimer();
  }
  timer = window.setTimeout(connect, firstWaitMs);
  return disconnect;
}

/**
 * Returns `initial`, and then each update that the server pushes. A hidden tab closes its connection, because browsers
 * allow only six connections to a host.
 */
export function useLive<T>(view: LiveView, initial: T): { data: T; stale: Staleness | null } {
  const current = useSearchParams();
  const url = buildHref("/api/live", { view }, current, ["from", "to", ...FILTERS, "split"]);
  const visible = useSyncExternalStore(
    subscribeToVisibility,
    () => !document.hidden,
    () => true,
  );
  const following = visible && !current.has("paused");
  const [pushed, setPushed] = useState<{ after: T; data: T }>();
  const [stale, setStale] = useState<Staleness | null>(null);

  const followed = useRef<T>(undefined);

  useEffect(() => {
    const isFresh = followed.current !== initial;
    followed.current = initial;
    if (following)
      return followStream(
        url,
        isFresh ? FIRST_CONNECT_DELAY_MS : 0,
        (data) => setPushed({ after: initial, data: JSON.parse(data) }),
        setStale,
      );
  }, [following, url, initial]);
  return { data: pushed?.after === initial ? pushed.data : initial, stale: following ? stale : null };
}

export function LiveSwitch({ stale, rolling }: { stale: Staleness | null; rolling: boolean }): ReactNode {
  const { settings, show, navigate } = useSettings();
  const paused = settings.paused !== null;
  const toggle = (): void => show({ paused: paused ? null : "1" });
  useShortcut("pause", toggle);
  const Icon = paused ? Play : Pause;
  if (!rolling && !paused && !stale) {
    return (
      <button type="button" className="control" onClick={() => navigate({ from: "now-15m", to: null })}>
        Go live
      </button>
    );
  }
  return (
    <button
      type="button"
      className="control"
      title={paused ? "Resume" : "Pause"}
      aria-pressed={paused}
      onClick={toggle}
    >
      <span className={clsx("size-2 rounded-full", paused ? "bg-muted" : stale ? "bg-watch" : "bg-(--useful)")} />
      <span className="w-11 text-left">{paused ? "Paused" : stale ? "Stale" : "Live"}</span>
      <Icon aria-hidden className="size-3.5" />
    </button>
  );
}

export function StaleText({ since, cause }: Staleness): ReactNode {
  return (
    <>
      These numbers are stale, from <Time at={since} />: {cause}. Reconnecting…
    </>
  );
}
