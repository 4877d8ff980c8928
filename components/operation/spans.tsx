"use client";

// The drawer that shows the spans of one attempt.
import { ExternalLink } from "lucide-react";
import type { ReactNode } from "react";
import type { Config } from "@/lib/config/schema";
import { findAddress, formatDuration, formatLayer } from "@/lib/format";
import type { AttemptItem } from "@/lib/queries/operations/attempt-items";
import type { OperationItem } from "@/lib/queries/operations/list";
import type { Attributes, Span } from "@/lib/spans/span";
import { OutcomeLabel } from "../outcome";
import { Modal } from "../shell/modal";
import { useApi } from "../view/api";
import { type Clock, useClock } from "../view/clock";
import { buildOperationApiUrl } from "../view/href";
import { ViewLink } from "../view/link";
import { WarningBanner } from "../warning-banner";
import { attemptKey } from "./rows";

/** Formats a time to the nanosecond, as the span reported it. */
const formatNanos = (nanos: string, clock: Clock): string =>
  `${clock.full(Number(nanos.slice(0, -9)) * 1000)}.${nanos.slice(-9)} ${clock.zone}`;

function AttributeList({ title, entries }: { title?: ReactNode; entries: Attributes }): ReactNode {
  return (
    <div>
      {title && <h4 className="mb-0.5 text-muted text-xs">{title}</h4>}
      <dl className="font-mono text-xs">
        {Object.entries(entries).map(([key, value]) => (
          <div key={key} className="grid grid-cols-[2fr_3fr] gap-x-3 border-t py-1 [overflow-wrap:anywhere]">
            <dt className="text-muted">{key}</dt>
            <dd className="whitespace-pre-wrap">{typeof value === "string" ? value : JSON.stringify(value)}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

function SpanView({ span }: { span: Span }): ReactNode {
  const clock = useClock();
  const { scope } = span;
  return (
    <section className="flex flex-col gap-3">
      <h3 className="break-words font-semibold">
        {span.name} <span className="tag">{span.kind}</span>{" "}
        <span className="font-normal text-muted">{String(span.resource["service.name"] ?? "")}</span>
      </h3>
      <AttributeList
        entries={{
          start: formatNanos(span.startTimeUnixNano, clock),
          end: formatNanos(span.endTimeUnixNano, clock),
          status: [span.status, span.statusMessage].filter(Boolean).join(": "),
          "trace id": span.traceId,
          "span id": span.spanId,
          "parent span id": span.parentSpanId ?? "none",
          ...(span.traceState && { "trace state": span.traceState }),
          scope: `${scope.name} ${scope.version}`,
        }}
      />
      <AttributeList title="Attributes" entries={span.attributes} />
      {span.events.map(({ name, timeUnixNano, attributes }) => (
        <AttributeList
          key={name + timeUnixNano}
          title={`Event ${name}, at ${formatNanos(timeUnixNano, clock)}`}
          entries={attributes}
        />
      ))}
      {span.links.map(({ traceId, spanId, attributes }) => (
        <AttributeList
          key={traceId + spanId}
          title={
            <>
              Link to span {spanId} of trace{" "}
              <ViewLink to="/search" settings={{ q: traceId }} className="link break-all">
                {traceId}
              </ViewLink>
            </>
          }
          entries={attributes}
        />
      ))}
      <AttributeList title="Resource" entries={{ ...span.resource, ...scope.attributes }} />
    </section>
  );
}

interface AttemptSpansProps {
  operation: OperationItem;
  attempt: AttemptItem;
  traceLinks: Config["traceLinks"];
  onClose(): void;
}

export function AttemptSpans({ operation, attempt, traceLinks, onClose }: AttemptSpansProps): ReactNode {
  const { answer, failure } = useApi<{ spans: Span[] }>(
    buildOperationApiUrl(operation, "spans", { attempt: attemptKey(attempt) }),
  );
  const { traceId, spanId, backoffMs, skewMs } = attempt;
  const address = findAddress(attempt);
  return (
    <Modal drawer title={`${formatLayer(attempt)}, try ${attempt.try}`} onClose={onClose}>
      <div className="flex flex-col gap-6">
        <p className="flex flex-wrap items-center gap-x-4 gap-y-1">
          <OutcomeLabel outcome={attempt.outcome} />
          <span>took {formatDuration(attempt.endedAt - attempt.startedAt)}</span>
          {backoffMs !== null && <span>after a backoff of {formatDuration(backoffMs)}</span>}
          {address !== null && <span className="min-w-0 break-words">sent to {address}</span>}
          {traceLinks.map(({ name, url }) => (
            <a
              key={name}
              href={url.replaceAll("{traceId}", traceId).replaceAll("{spanId}", spanId)}
              target="_blank"
              rel="noreferrer"
              className="link inline-flex items-center gap-1"
            >
              Open in {name}
              <ExternalLink aria-hidden className="size-3.5" />
            </a>
          ))}
        </p>
        {skewMs !== null && (
          <WarningBanner>
            A span here starts {formatDuration(skewMs)} before the one that caused it, so their clocks disagree. Times
            are shown as reported.
          </WarningBanner>
        )}
        {answer?.spans.map((span) => <SpanView key={span.spanId + span.kind} span={span} />) ?? (
          <p role="status" className="text-muted">
            {failure ?? "Reading its spans…"}
          </p>
        )}
      </div>
    </Modal>
  );
}
