import Link from "next/link";
import type { ReactNode } from "react";
import type { AlertOverview } from "@/lib/alerts/overview";
import type { Incident } from "@/lib/alerts/state";
import { formatDuration } from "@/lib/format";
import { SeverityMark } from "../findings/severity";
import { Time } from "../view/clock";
import { SilenceButton } from "./silences";

export function describeAlertState(
  { firedAt, silenced, unknown, wellSince, since }: AlertOverview["alerts"][number],
  now: number,
): string {
  if (firedAt === null) return `holding for ${formatDuration(Math.round((now - since) / 1000) * 1000)}`;
  return [
    unknown ? `not known to have recovered: ${unknown}` : wellSince ? "recovering" : "firing",
    ...(silenced ? ["silenced"] : []),
  ].join(", ");
}

export function IncidentRow({
  incident,
  alerts,
  now,
}: {
  incident: Incident;
  alerts: AlertOverview["alerts"];
  now: number;
}): ReactNode {
  const { severity, title, action, path, startedAt, endedAt, log } = incident;
  return (
    <li className="flex gap-2.5 border-t py-2.5">
      <SeverityMark severity={severity} over={endedAt !== null} />
      <div className="flex min-w-0 grow flex-col gap-1.5 break-words">
        <Link prefetch={false} href={path} className="figure font-semibold">
          {title}
        </Link>
        {action && endedAt === null && <p>{action}</p>}
        {alerts.map((alert) => (
          <div key={alert.rule + alert.subject} className="flex items-center justify-between gap-3 border-l pl-3">
            <p className="min-w-0">
              <span className="tag">{alert.rule}</span>{" "}
              <Link prefetch={false} href={alert.path} className="figure">
                {alert.sentence}
              </Link>{" "}
              <span className="text-muted">({describeAlertState(alert, now)})</span>
            </p>
            {!alert.silenced && <SilenceButton rule={alert.rule} />}
          </div>
        ))}
        <details>
          <summary className="text-muted text-xs">
            {endedAt === null ? "Since" : "From"} <Time at={startedAt} dated />
            {endedAt !== null && `, for ${formatDuration(endedAt - startedAt)}`}
          </summary>
          <ol className="mt-1 text-xs">
            {log.map(({ at, what, rule, text }) => (
              <li key={[at, what, rule, text].join()}>
                <span className="text-muted">
                  <Time at={at} /> {rule}
                </span>{" "}
                {text}
              </li>
            ))}
          </ol>
        </details>
      </div>
    </li>
  );
}
