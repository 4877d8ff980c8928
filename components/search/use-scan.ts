"use client";

import { useEffect, useRef, useState } from "react";
import type { ScanProgress } from "@/lib/queries/operations/scan";
import { fetchApi } from "../view/api";

export interface Scan extends ScanProgress {
  state: "running" | "finished" | "cancelled" | "failed";
  failure?: string;
}

const INITIAL_SCAN: Scan = { state: "running", scanned: 0, total: 0, operations: [], full: false };

async function* readProgress(url: string, signal: AbortSignal): AsyncIterable<ScanProgress> {
  const reader = ((await fetchApi(url, { signal })).body as ReadableStream)
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let partialLine = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (partialLine + chunk.value).split("\n");
    partialLine = lines.pop() as string;
    for (const line of lines) yield JSON.parse(line);
  }
}

/** Runs a scan and collects its results. Returns the scan's state and a function that cancels the scan. */
export function useScan(url: string): [Scan, () => void] {
  const [scan, setScan] = useState(INITIAL_SCAN);
  const running = useRef<AbortController>(undefined);

  useEffect(() => {
    const controller = new AbortController();
    running.current = controller;
    const update = (change: (before: Scan) => Partial<Scan>): unknown =>
      controller.signal.aborted || setScan((before) => ({ ...before, ...change(before) }));
    setScan(INITIAL_SCAN);
    (async () => {
      for await (const report of readProgress(url, controller.signal))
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
