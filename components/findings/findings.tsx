"use client";

import clsx from "clsx";
import type { ReactNode } from "react";
import { describeHarmCount, type Finding, findLayerAtFault, readSubject } from "@/lib/findings/finding";
import type { Diagnosis } from "@/lib/findings/findings";
import { describeOmissions } from "@/lib/findings/omissions";
import { findAddress, formatDuration, formatLayer, plural } from "@/lib/format";
import { toLayerParameter } from "@/lib/ledger/facts/layer";
import type { Window } from "@/lib/queries/core/window";
import { LayerAddress } from "../layers/address";
import { Time } from "../view/clock";
import { toOperationTarget } from "../view/href";
import { DrillDownLink, ViewLink } from "../view/link";
import { SeverityMark } from "./severity";
import { Stories } from "./story";

const CAUSES_SHOWN = 3;
/** A model needs to see the calm before the trouble. */
const LEAD_MS = 30_000;

interface FindingsProps {
  finding: Finding;
  window: Window;
}

const toPeriod = ({ finding: { startedAt, endedAt }, window }: FindingsProps): { from: number; to: number } => ({
  from: startedAt,
  to: endedAt ?? window.to,
});

function Evidence({ finding, window, children }: FindingsProps & { children: ReactNode }): ReactNode {
  const { from, to, shownBy } = finding;
  const period = toPeriod({ finding, window });
  return (
    <DrillDownLink
      window={{ from: Math.max(period.from, window.from), to: Math.min(period.to, window.to) }}
      settings={{ layer: to === null ? undefined : toLayerParameter({ from, to }), ...shownBy }}
    >
      {children}
    </DrillDownLink>
  );
}

function Cause({ finding, symptoms, window }: FindingsProps & { symptoms: Finding[] }): ReactNode {
  const { kind, severity, title, action, startedAt, endedAt, wholeHarm, examples } = finding;
  const layer = findLayerAtFault(finding);
  const period = toPeriod({ finding, window });
  return (
    <li className="flex gap-2.5 border-t py-2.5 pl-0.5 first:border-t-0">
      <SeverityMark severity={severity} over={endedAt !== null} />
      <div className="flex min-w-0 grow flex-col gap-1 break-words pl-0.5">
        <h3 className="font-semibold">
          <Evidence finding={finding} window={window}>
            {title}
          </Evidence>
        </h3>
        <p>{action}</p>
        <p className="flex flex-wrap items-baseline gap-x-4 gap-y-1 text-muted text-xs">
          <span className="tag">{kind.replaceAll("_", " ")}</span>
          <span>
            {endedAt === null ? "Since " : "From "}
            <Time at={startedAt} dated={window.now - startedAt > 86_400_000} />
            {endedAt !== null && `, for ${formatDuration(endedAt - startedAt)}`}
          </span>
          {wholeHarm > 0 && <span>{describeHarmCount(finding)}</span>}
          {startedAt < window.from && <span>The title's figures include time before this window</span>}
          {examples.length > 0 && (
            <span className="flex min-w-0 gap-x-2">
              Such as
              {examples.slice(0, 2).map((example) => {
                const [path, settings] = toOperationTarget(example);
                return (
                  <ViewLink key={path + example.scope} to={path} settings={settings} className="link max-w-32 truncate">
                    {example.id}
                  </ViewLink>
                );
              })}
            </span>
          )}
          {layer && (
            <span className="min-w-0">
              <ViewLink to="/layers/detail" settings={{ layer: toLayerParameter(layer) }} className="link">
                {formatLayer(layer)}
              </ViewLink>
              <LayerAddress address={findAddress(layer)} />
            </span>
          )}
          {kind !== "client_error_jump" && (
            <ViewLink
              to="/what-if"
              settings={{ from: period.from - LEAD_MS, to: period.to + LEAD_MS, layer: null }}
              className="link"
            >
              Try a change
            </ViewLink>
          )}
        </p>
        {symptoms.length > 0 && (
          <details>
            <summary className="text-muted text-xs">
              {plural(symptoms.length, "symptom")}:{" "}
              {[...new Set(symptoms.map((each) => each.kind.replaceAll("_", " ")))].join(", ")}
            </summary>
            <ul className="mt-1.5 flex flex-col gap-1.5 border-l pl-3">
              {symptoms.map((symptom) => (
                <li key={symptom.id}>
                  <Evidence finding={symptom} window={window}>
                    {symptom.title}.
                  </Evidence>{" "}
                  <span className="text-muted">{symptom.action}</span>
                </li>
              ))}
            </ul>
          </details>
        )}
      </div>
    </li>
  );
}

export function Findings({
  incidents,
  findings,
  warnings,
  omitted,
  window,
}: Pick<Diagnosis, "incidents" | "findings" | "warnings" | "omitted"> & { window: Window }): ReactNode {
  const causes = [...findings.filter(({ cause }) => cause === null), ...warnings];
  const renderList = (some: Finding[]): ReactNode => (
    <ul>
      {some.map((finding) => (
        // The key is not the finding's id, because the id changes whenever the finding's start is revised.
        <Cause
          key={[finding.kind, finding.from, finding.to, finding.endedAt, readSubject(finding)].join()}
          finding={finding}
          window={window}
          symptoms={findings.filter(({ cause }) => cause === finding.id)}
        />
      ))}
    </ul>
  );
  const omissions = describeOmissions(omitted);
  return (
    <div className="-mb-6 flex flex-col empty:hidden xl:flex-row xl:gap-8">
      {(causes.length > 0 || omissions) && (
        <section aria-label="Findings" className="min-w-0 grow border-t">
          <h2 className="sr-only">Findings</h2>
          {renderList(causes.slice(0, CAUSES_SHOWN))}
          {causes.length > CAUSES_SHOWN && (
            <details className="border-t py-2">
              <summary className="text-muted">{plural(causes.length - CAUSES_SHOWN, "more finding")}</summary>
              {renderList(causes.slice(CAUSES_SHOWN))}
            </details>
          )}
          {omissions && <p className={clsx("py-2 text-muted", causes.length > 0 && "border-t")}>{omissions}</p>}
        </section>
      )}
      <Stories incidents={incidents} window={window} />
    </div>
  );
}
