"use client";

import { useRouter } from "next/navigation";
import { type ReactNode, useEffect } from "react";
import { plural } from "@/lib/format";
import type { Health } from "@/lib/queries/core/health";
import type { Addresses } from "@/lib/runtime";
import { usePerson } from "../shell/person";
import { Snippet } from "../snippet";
import { fetchApi } from "../view/api";
import { Fault } from "./fault";

const POLL_MS = 1000;

/** What a new install shows, until its first operation arrives. */
export function Connect({ addresses, health }: { addresses: Addresses; health: Health }): ReactNode {
  const router = useRouter();

  const secured = usePerson() !== null;
  const lines = [
    `export OTEL_EXPORTER_OTLP_ENDPOINT=${addresses.otlpHttp}`,
    "export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf",
    "export OTEL_SERVICE_NAME=my-service",
    ...(secured ? ["export OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20TOKEN"] : []),
  ].join("\n");

  useEffect(() => {
    const poll = async (): Promise<void> => {
      const latest = (await (await fetchApi("/api/health")).json()) as Health;
      if (latest.revision !== health.revision || latest.fault !== health.fault) router.refresh();
    };
    const timer = setInterval(() => poll().catch(() => {}), POLL_MS);
    return () => clearInterval(timer);
  }, [router, health]);

  return (
    <div className="mx-auto flex w-full max-w-2xl flex-col gap-4 pt-8 sm:pt-16">
      <Fault health={health} />
      <h1>Connect an application</h1>
      <p className="text-muted">
        Start any application that has an OpenTelemetry SDK with these lines. Nothing in its code needs to change.
        {secured && (
          <>
            {" "}
            TOKEN is the one that the first start printed, or a new one from <code>goodput token add NAME</code>.
          </>
        )}
      </p>
      <Snippet label="Environment variables" text={lines} />
      <p role="status" className="text-muted">
        {health.backlog > 0
          ? "Counting the spans that have arrived…"
          : health.spans > 0
            ? `${plural(health.spans, "span")} arrived, but none is an attempt at anything yet.`
            : "Waiting for the first span. This page will change by itself."}
      </p>
      <ul className="flex flex-col gap-1.5 border-t pt-4 text-muted [&_code]:text-[13px] [&_code]:text-ink">
        <li>
          For gRPC, the endpoint is <code>{addresses.otlpGrpc}</code>.
        </li>
        <li>
          Set <code>operation.id</code> on a span to follow one business intent across traces.
        </li>
        <li>
          Or drop a trace file on this page: OTLP, Jaeger, Zipkin, Tempo, ClickHouse or Python&apos;s console output.
        </li>
        <li>
          To watch a retry storm first, run <code>goodput demo</code>, or in a clone <code>npm run demo</code>.
        </li>
      </ul>
    </div>
  );
}
