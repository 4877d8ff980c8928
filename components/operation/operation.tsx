"use client";

import { type ReactNode, useMemo } from "react";
import type { Config } from "@/lib/config/schema";
import type { DeadLetterItem } from "@/lib/dead-letters/audit/list";
import { capitalise, formatCount, formatDuration, plural } from "@/lib/format";
import { DIMENSIONS } from "@/lib/ledger/dimensions";
import type { OperationDetail } from "@/lib/queries/operations/detail";
import { isOpen } from "@/lib/store/dead-letters/store";
import { choosePricing } from "../cost";
import { DeadLetterTable } from "../dead-letters/table";
import { FactList } from "../fact-list";
import { OperationTags } from "../operations/table";
import { OutcomeLabel, toShownOutcome } from "../outcome";
import { OperationResubmitLinks } from "../resubmits/operation-links";
import { DecisionForm } from "../uncertain/decision-form";
import { DecisionList } from "../uncertain/decision-list";
import { Time } from "../view/clock";
import { useSettings } from "../view/settings";
import { WarningBanner } from "../warning-banner";
import { unpackAttempts } from "./packed";
import { attemptKey } from "./rows";
import { AttemptSpans } from "./spans";
import { Timeline } from "./timeline";
import { RadialTree } from "./tree";

interface OperationPageProps extends Omit<OperationDetail, "attempts"> {
  /** The attempts, as `packAttempts` encodes them. */
  attempts: string;
  traceLinks: Config["traceLinks"];
  unit: string | undefined;
  deadLetters: DeadLetterItem[];
  now: number;
}

export function OperationPage({
  operation,
  attempts: packed,
  resolutions,
  traceLinks,
  unit,
  deadLetters,
  now,
}: OperationPageProps): ReactNode {
  const attempts = useMemo(() => unpackAttempts(packed), [packed]);
  const { settings, show } = useSettings();
  const select = (attempt: string | null): void => show({ attempt });
  const selected =
    settings.attempt === null ? undefined : attempts.find((attempt) => attemptKey(attempt) === settings.attempt);
  const skewedCount = useMemo(() => attempts.filter(({ skewMs }) => skewMs !== null).length, [attempts]);
  const { startedAt, deadline } = operation;

  return (
    <>
      <div className="flex flex-col gap-2">
        <h1 className="flex flex-wrap items-center gap-x-3 gap-y-1">
          <span className="min-w-0 break-words">{operation.name}</span>
          <span className="min-w-0 break-all font-mono font-normal text-base text-muted">{operation.id}</span>
          <OutcomeLabel outcome={toShownOutcome(operation.outcome, operation.background)} />
          <OperationTags operation={operation} />
        </h1>
        <p className="max-w-4xl break-words text-base">{operation.explanation}</p>
      </div>
      {operation.outcome === "useful" &&
        deadLetters.some(({ status, verdict }) => isOpen(status) && verdict !== "already_done") && (
          <WarningBanner>
            Its caller saw success, but a message that it sent is a dead letter. That part of the work may never have
            been done.
          </WarningBanner>
        )}
      {operation.missingParent && (
        <WarningBanner>
          A span here has a parent that has not arrived. If its caller is instrumented, some attempts may be missing.
        </WarningBanner>
      )}
      {skewedCount > 0 && (
        <WarningBanner>
          {plural(skewedCount, "attempt starts", "attempts start")} before whatever caused it, so some clocks disagree.
          Times are drawn as reported.
        </WarningBanner>
      )}
      <FactList
        facts={{
          Attempts: formatCount(operation.attempts),
          Steps: formatCount(operation.steps),
          Traces: formatCount(operation.traces),
          Took: formatDuration(operation.endedAt - startedAt),
          Deadline: deadline !== null && (
            <span>
              {formatDuration(deadline - startedAt)}, at <Time at={deadline} dated={deadline - startedAt > 3_600_000} />
            </span>
          ),
          Work: formatDuration(operation.workMs),
          Wasted: formatDuration(operation.wastedMs),
          Cost: operation.cost > 0 && choosePricing(true, unit).format(operation.cost),
          Started: <Time at={startedAt} precision="millisecond" dated />,
          Scope: operation.scope,
          ...Object.fromEntries(
            DIMENSIONS.flatMap((each) => (each === "name" ? [] : [[capitalise(each), operation[each]]])),
          ),
        }}
      />
      <OperationResubmitLinks operation={operation} />
      {(operation.outcome === "uncertain" || operation.reason === "resolved") && <DecisionForm operation={operation} />}
      {resolutions.length > 0 && <DecisionList decisions={resolutions.toReversed()} />}
      {deadLetters.length > 0 && (
        <div>
          <h2>Dead letters</h2>
          <DeadLetterTable items={deadLetters} now={now} />
        </div>
      )}
      <div className="grid grid-cols-1 gap-8 lg:grid-cols-[1fr_20rem]">
        <Timeline
          attempts={attempts}
          startedAt={startedAt}
          deadline={deadline}
          selected={settings.attempt}
          onSelect={select}
        />
        {attempts.length > 0 && <RadialTree attempts={attempts} onSelect={select} />}
      </div>
      {selected && (
        <AttemptSpans operation={operation} attempt={selected} traceLinks={traceLinks} onClose={() => select(null)} />
      )}
    </>
  );
}
