"use client";

import { useEffect, useRef, useState } from "react";
import type { ScanProgress } from "@/lib/queries/operations/scan";
import { ask } from "../view/answer";

export interface Scan extends ScanProgress {
  state: "running" | "finished" | "cancelled" | "failed";
  failure?: string;
}

const BEGUN: Scan = { state: "running", scanned: 0, total: 0, operations: [], full: false };

async function* reportsFrom(url: string, signal: AbortSignal): AsyncIterable<ScanProgress> {
  const reader = ((await ask(url, { signal })).body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop() as string;
    for (const line of lines) yield JSON.parse(line);
  }
}

/** Runs a scan, gathering what it finds, and gives the way to cancel it. */
export function useScan(url: string): [Scan, () => void] {
  const [scan, setScan] = useState(BEGUN);
  const running = useRef<AbortController>(undefined);

  useEffect(() => {
    const controller = new AbortController();
    running.current = controller;
    const update = (change: (before: Scan) => Partial<Scan>): unknown =>
      controller.signal.aborted || setScan((before) => ({ ...before, ...change(before) }));
    setScan(BEGUN);
    (async () => {
      for await (const report of reportsFrom(url, controller.signal))
        update(({ operations }) => ({ ...report, operations: [...operations, ...report.operations] }));
      update(() => ({ state: "finished" }));
    })().catch(({ message }: Error) => update(() => ({ state: "failed", failure: message })));
    return () => controller.abort();
  }, [url]);

  const cancel = (): void => {
    running.current?.abort();
    setScan((before) => ({ ...before, state: "cancelled" }));
  };
  return [scan, cancel];
}
