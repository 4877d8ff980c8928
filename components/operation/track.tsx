import type { CSSProperties, ReactNode } from "react";
import { formatDuration } from "@/lib/format";
import type { AttemptItem } from "@/lib/queries/operations/attempt-items";
import { OUTCOME_STYLES } from "../outcome";

/** Returns the CSS position of a moment, or of a time range, on the timeline. */
export type PlaceOnTimeline = (from: number, to?: number) => CSSProperties;

/** The classes that draw each kind of mark, on a track and in the legend. */
export const MARKS = {
  "as the caller saw it": "h-2.5 min-w-0.5",
  "on the receiving side": "h-1 min-w-0.5 bg-muted",
  "ran on after the caller left": "h-1 bg-harm",
  "caller left": "h-4 w-0.5 bg-ink",
  backoff: "border-muted border-t-2 border-dotted",
  "waiting in a queue": "hatched h-2.5 border border-muted",
  "waiting for a connection": "h-2.5 bg-(--pending)",
  "effect committed": "size-2 rotate-45 bg-ink",
  "duplicate effect": "size-2.5 rotate-45 bg-harm outline outline-harm outline-offset-1",
  deadline: "h-4 border-watch border-l-2 border-dashed",
};

/**
 * Draws one attempt on the timeline. Each side is drawn at the times that its own clock reported, with no correction.
 */
export function AttemptTrack({ attempt, place }: { attempt: AttemptItem; place: PlaceOnTimeline }): ReactNode {
  const { startedAt, endedAt, receivedAt, finishedAt, backoffMs, waitedMs, callerGaveUp, effect } = attempt;
  const drawMark = (name: keyof typeof MARKS, position: string, style: CSSProperties, detail = ""): ReactNode => (
    <span data-mark={name} title={`${name}${detail}`} className={`absolute ${position} ${MARKS[name]}`} style={style} />
  );
  // A server may report a wait that happened inside its own span. A wait for a message or a connection is before the span.
  const waitedInside = waitedMs !== null && receivedAt !== null && receivedAt - waitedMs < startedAt - 2;
  const waitFrom = (receivedAt ?? startedAt) - (waitedInside ? 0 : (waitedMs ?? 0));
  return (
    <>
      {backoffMs
        ? drawMark("backoff", "top-2.5", place(startedAt - backoffMs, startedAt), `: ${formatDuration(backoffMs)}`)
        : null}
      {drawMark(
        "as the caller saw it",
        "top-1.5",
        { ...place(startedAt, endedAt), background: OUTCOME_STYLES[attempt.outcome].color },
        `: ${formatDuration(endedAt - startedAt)}`,
      )}
      {receivedAt !== null &&
        finishedAt !== null &&
        drawMark(
          "on the receiving side",
          "top-[18px]",
          place(receivedAt, finishedAt),
          `: ${formatDuration(finishedAt - receivedAt)}`,
        )}
      {waitedMs
        ? drawMark(
            attempt.waitedFor === "connection" ? "waiting for a connection" : "waiting in a queue",
            receivedAt === null ? "top-1.5" : "top-[17px] h-1.5! bg-page",
            place(waitFrom, waitFrom + waitedMs),
            `: ${formatDuration(waitedMs)}`,
          )
        : null}
      {callerGaveUp &&
        finishedAt !== null &&
        finishedAt > endedAt &&
        drawMark(
          "ran on after the caller left",
          "top-[18px]",
          place(Math.min(finishedAt, Math.max(endedAt, waitFrom + (waitedMs ?? 0))), finishedAt),
          `: ${formatDuration(finishedAt - endedAt)}`,
        )}
      {callerGaveUp && drawMark("caller left", "top-0.5", place(endedAt))}
      {effect === "committed" &&
        drawMark(
          attempt.duplicateEffect ? "duplicate effect" : "effect committed",
          "top-4 -translate-x-1/2",
          place(finishedAt ?? endedAt),
        )}
    </>
  );
}
