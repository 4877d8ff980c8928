"use client";

import clsx from "clsx";
import { Pause, Play } from "lucide-react";
import { useSearchParams } from "next/navigation";
import { type ReactNode, useEffect, useRef, useState, useSyncExternalStore } from "react";
import type { LiveView } from "@/lib/requests/views";
import { useKey } from "../shell/keys";
import { Time } from "./clock";
import { buildHref, FILTERS } from "./href";
import { useSettings } from "./settings";

const SILENT_MS = 8000;
const LONGEST_WAIT_MS = 10_000;
/** A page that has just been rendered is up to date, and needs the processor to draw its charts. */
const FRESH_MS = 700;

export interface Stale {
  since: number;
  cause: string;
}

function onVisibility(changed: () => void): () => void {
  document.addEventListener("visibilitychange", changed);
  return () => document.removeEventListener("visibilitychange", changed);
}

/** Keeps a stream open until the returned function is called, reconnecting after a growing, random wait. */
function follow(
  url: string,
  firstWaitMs: number,
  update: (data: string) => void,
  setStale: (stale: Stale | null) => void,
): () => void {
  let source: EventSource | undefined;
  let timer: number;
  let failures = 0;
  let heardAt = Date.now();
  const drop = (): void => {
    source?.close();
    clearTimeout(timer);
  };
  const retry = (cause: string): void => {
    drop();
    setStale({ since: heardAt, cause });
    timer = window.setTimeout(connect, (0.5 + Math.random() / 2) * Math.min(LONGEST_WAIT_MS, 1000 * 2 ** failures++));
  };
  const watch = (): void => {
    clearTimeout(timer);
    timer = window.setTimeout(() => retry("Goodput is not answering"), SILENT_MS);
  };
  const heard = (): void => {
    failures = 0;
    heardAt = Date.now();
    setStale(null);
    watch();
  };
  function connect(): void {
    source = new EventSource(url);
    source.addEventListener("update", ({ data }) => update(data));
    for (const event of ["update", "alive"]) source.addEventListener(event, heard);
    source.addEventListener("failure", ({ data }) => retry(JSON.parse(data)));
    source.addEventListener("error", () => retry("the connection to Goodput was lost"));
    watch();
  }
  timer = window.setTimeout(connect, firstWaitMs);
  return drop;
}

/** `initial`, then each update that the server pushes. A hidden tab lets go of its connection: browsers allow only six. */
export function useLive<T>(view: LiveView, initial: T): { data: T; stale: Stale | null } {
  const current = useSearchParams();
  const url = buildHref("/api/live", { view }, current, ["from", "to", ...FILTERS, "split"]);
  const visible = useSyncExternalStore(
    onVisibility,
    () => !document.hidden,
    () => true,
  );
  const following = visible && !current.has("paused");
  const [pushed, setPushed] = useState<{ after: T; data: T }>();
  const [stale, setStale] = useState<Stale | null>(null);

  const followed = useRef<T>(undefined);

  useEffect(() => {
    const isFresh = followed.current !== initial;
    followed.current = initial;
    if (following)
      return follow(
        url,
        isFresh ? FRESH_MS : 0,
        (data) => setPushed({ after: initial, data: JSON.parse(data) }),
        setStale,
      );
  }, [following, url, initial]);
  return { data: pushed?.after === initial ? pushed.data : initial, stale: following ? stale : null };
}

export function LiveSwitch({ stale, rolling }: { stale: Stale | null; rolling: boolean }): ReactNode {
  const { settings, show, ask } = useSettings();
  const paused = settings.paused !== null;
  const toggle = (): void => show({ paused: paused ? null : "1" });
  useKey("pause", toggle);
  const Icon = paused ? Play : Pause;
  if (!rolling && !paused && !stale) {
    return (
      <button type="button" className="control" onClick={() => ask({ from: "now-15m", to: null })}>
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

export function StaleText({ since, cause }: Stale): ReactNode {
  return (
    <>
      These numbers are stale, from <Time at={since} />: {cause}. Reconnecting…
    </>
  );
}
