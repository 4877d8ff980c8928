"use client";

import type { ReactNode } from "react";
import type { DeadLetterDetail, DeadLetterItem } from "@/lib/dead-letters/audit/list";
import { PLACE_WORDS, QUESTIONS, recurrenceSentence, VERDICT_WORDS } from "@/lib/dead-letters/audit/words";
import { capitalise, formatDuration, plural } from "@/lib/format";
import { type Content, isOpen } from "@/lib/store/dead-letters/store";
import { FactList } from "../fact-list";
import { OperationLink } from "../operations/table";
import { Time } from "../view/clock";
import { ViewLink } from "../view/link";
import { WarningBanner } from "../warning-banner";
import { Actions, MarkFixed } from "./actions";
import { FilterLink } from "./filter-link";
import { Tags } from "./table";
import { MessageTrail } from "./trail";
import { VerdictLabel } from "./verdict";

const TIMES = { death: "Died", sending: "Sent, and died later", sighting: "Died" };

/** The label of each answer, and a text colour for an answer that stands in the way of a replay. */
const ANSWERS: Record<DeadLetterDetail[(typeof QUESTIONS)[number][0]]["answer"], [string, string]> = {
  fixed: ["Yes", ""],
  transient: ["It was transient", ""],
  permanent: ["No", "text-harm"],
  live: ["Yes", ""],
  expired: ["No", "text-watch"],
  done: ["Yes", "text-watch"],
  uncertain: ["It may have", "text-harm"],
  none: ["No", ""],
  deduplicated: ["A repeat does no harm", ""],
  unknown: ["Unknown", "text-muted"],
};

function Message({ content: { payload, bytes, cut, headers, history } }: { content: Content }): ReactNode {
  return (
    <section aria-label="Message" className="flex min-w-0 flex-col gap-2">
      <h2>
        Message{" "}
        <span className="font-normal text-muted">
          {plural(bytes, "byte")}
          {cut && ", of which this is the beginning"}
        </span>
      </h2>
      {payload ? (
        <pre className="whitespace-pre-wrap break-all rounded border bg-raised p-3 font-mono text-[13px]">
          {payload}
        </pre>
      ) : (
        <p className="text-muted">
          {bytes
            ? "Its payload is not kept: it is binary, or the configuration leaves payloads out."
            : "No payload is known."}
        </p>
      )}
      <dl className="grid grid-cols-[minmax(0,auto)_minmax(0,2fr)] font-mono text-[13px]">
        {Object.entries(headers).map(([name, value]) => (
          <div key={name} className="contents">
            <dt className="break-all border-t py-1 pr-4 text-muted">{name}</dt>
            <dd className="break-all border-t py-1">{value}</dd>
          </div>
        ))}
      </dl>
      {history.length > 0 && <h2 className="mt-2">Tries, as the message lists them</h2>}
      <ol>
        {history.map(({ attempt, durationMs, error }) => (
          <li key={attempt + error} className="break-words border-t py-1">
            <span className="text-muted">{attempt}.</span> {error}{" "}
            {durationMs !== null && <span className="text-muted">after {formatDuration(durationMs)}</span>}
          </li>
        ))}
      </ol>
    </section>
  );
}

function Death({ item: { deadAt, firstSeenAt } }: { item: DeadLetterItem }): ReactNode {
  if (deadAt !== null) return <Time at={deadAt} dated />;
  return (
    <>
      unknown{" "}
      <span className="font-normal text-muted">
        (first seen <Time at={firstSeenAt as number} dated />)
      </span>
    </>
  );
}

export function DeadLetterPage(detail: DeadLetterDetail): ReactNode {
  const { deadLetter: item, content, audit } = detail;
  const open = isOpen(item.status);
  return (
    <>
      <div className="flex flex-col gap-2">
        <h1 className="flex flex-wrap items-center gap-x-3 gap-y-1">
          Dead letter #{item.id}
          <VerdictLabel verdict={item.verdict} />
          <span>
            <Tags item={item} />
          </span>
        </h1>
        <p className="max-w-4xl whitespace-pre-wrap break-words text-base">{item.reason ?? item.cause}</p>
        {open && <p className="text-muted">{VERDICT_WORDS[item.verdict].advice}</p>}
        {item.closedAt !== null && (
          <p className="break-words text-muted">
            {capitalise(item.status)} {item.closedBy && `by ${item.closedBy} `}at <Time at={item.closedAt} dated />.{" "}
            {item.closedReason || "No reason given."}
          </p>
        )}
      </div>
      {item.recurred && <WarningBanner>{recurrenceSentence(item.recurred)}</WarningBanner>}
      {item.removedAt === null && (
        <div className="grid grid-cols-1 gap-x-8 gap-y-4 md:grid-cols-3">
          {QUESTIONS.map(([name, question]) => (
            <section key={name} aria-label={question} className="min-w-0">
              <h2 className="font-normal text-muted text-xs">{question}</h2>
              <p className={`font-medium text-lg ${ANSWERS[detail[name].answer][1]}`}>
                {ANSWERS[detail[name].answer][0]}
              </p>
              <p className="break-words">
                {detail[name].evidence}{" "}
                {name === "defect" && open && detail.defect.answer !== "transient" && (
                  <MarkFixed
                    id={item.causeId}
                    cause={item.cause}
                    fixed={detail.defect.answer === "fixed"}
                    className="link"
                  />
                )}
              </p>
            </section>
          ))}
        </div>
      )}
      <FactList
        facts={{
          Queue: <FilterLink settings={{ queue: item.queue }}>{item.queue}</FilterLink>,
          "Died on": item.origin,
          "Message id": item.messageId && <span className="break-all">{item.messageId}</span>,
          [item.joinedBy ? `Operation, by ${item.joinedBy}` : "Operation"]: item.operation ? (
            <OperationLink operation={item.operation} className="link" />
          ) : item.operationId ? (
            `${item.operationId}, not in the ledger`
          ) : (
            "not known"
          ),
          [TIMES[item.timeOf]]: <Death item={item} />,
          Original: item.removedAt === null && PLACE_WORDS[item.place],
          Owner: item.owner ? <FilterLink settings={{ owner: item.owner }}>{item.owner}</FilterLink> : "nobody",
          Replay: item.replay && (
            <ViewLink to={`/dead-letters/replays/${item.replay.replay}`} className="link">
              {item.replay.replay}
            </ViewLink>
          ),
          Cause: (
            <FilterLink settings={{ cause: item.causeId }} className="link">
              all like it
            </FilterLink>
          ),
        }}
      />
      <Actions
        choice={{ ids: [item.id] }}
        what={`dead letter #${item.id}`}
        items={[item]}
        noReplay={item.replayable ? null : "Replay is off for this queue. The configuration turns it on."}
      />
      <div className="grid grid-cols-1 gap-x-10 gap-y-6 lg:grid-cols-[3fr_2fr]">
        {item.removedAt === null ? (
          <Message content={content} />
        ) : (
          <section aria-label="Message" className="flex flex-col gap-2">
            <h2>Message</h2>
            <p className="text-muted">
              Retention removed its payload, headers and evidence at <Time at={item.removedAt} dated />. It cannot be
              reopened.
            </p>
          </section>
        )}
        <MessageTrail audit={audit} />
      </div>
    </>
  );
}
