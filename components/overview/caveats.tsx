import type { ReactNode } from "react";
import { plural } from "@/lib/format";
import type { Overview } from "@/lib/queries/overview/overview";
import { WarningBanner } from "../warning-banner";

/** A smaller backlog is gone within a second. */
const NOTABLE_BACKLOG = 100_000;

/** Lists the reasons why the numbers may be too low. */
export function Caveats({ health, refusals }: Pick<Overview, "health" | "refusals">): ReactNode {
  const { overloaded, refused, badSpans } = refusals;
  const caveats = {
    rebuilding:
      health.rebuilding > 0 &&
      `The rules have changed, and stored spans are being counted again, newest first. About ${plural(health.rebuilding, "span")} remain, so older windows are incomplete.`,
    behind:
      health.backlog - health.rebuilding > NOTABLE_BACKLOG &&
      `Accounting is ${plural(health.backlog - health.rebuilding, "span")} behind. They are stored, but the latest numbers are short.`,
    overloaded:
      overloaded > 0 &&
      `The collector asked senders to try ${plural(overloaded, "request")} again later. Any that gave up lost their spans, so a drop here may not be a recovery.`,
    refused:
      refused + badSpans > 0 &&
      `The collector could not take ${[refused && plural(refused, "request"), badSpans && plural(badSpans, "span")].filter(Boolean).join(" and ")}. Each sender was told why, so look in its log or in Goodput's.`,
    setAside:
      health.setAside > 0 &&
      `${plural(health.setAside, "span")} could not be counted. Either one trace or operation is past the size limit, so check that operation.id is not a constant, or Goodput's log gives the cause.`,
  };
  return Object.entries(caveats).map(([name, text]) => text && <WarningBanner key={name}>{text}</WarningBanner>);
}
