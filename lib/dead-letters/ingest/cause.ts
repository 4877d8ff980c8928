// Groups dead letters into causes.
import { normaliseReason } from "../../ledger/facts/error-message";
import { Hash } from "../../spans/hash";
import type { DescribedMessage } from "../../store/dead-letters/store";
import { joinDistinct } from "../../text/join-distinct";

const NO_REASON = "No reason given";
export const OTHER_CAUSES = "Other causes";

/** Returns the text that a span's error adds to a cause. `recorded` is the span's own type and message, if it has any. */
export function describeSpanError(name: string | null, recorded: string | undefined): string | null {
  const withoutName = recorded?.startsWith(`${name}: `) ? recorded.slice(`${name}: `.length) : recorded;
  const [own = "", ...causes] = withoutName?.split("\nCaused by: ") ?? [];
  const lines = [own, ...causes.slice(-1)].map((line) =>
    normaliseReason(line.replace(/^(?:\w+\.)+(?=[\w$]+(?::|$))/, "")),
  );
  const text = joinDistinct(lines.filter((line) => /\p{L}/u.test(line)));
  // A long name is cut short, and ends with an ellipsis.
  return joinDistinct([text.includes(name?.replace(/…$/, "") ?? "") ? null : name, text]) || null;
}

/**
 * Returns the text of a message's cause. `error` comes from the spans of the last delivery, and tells apart messages
 * that have no reason of their own.
 */
export function describeCause({ gist, brokerReason, origin }: DescribedMessage, error: string | null): string {
  if (gist) return gist;
  const broker = brokerReason && (origin ? `${brokerReason} in ${origin}` : brokerReason);
  return [broker, error].filter(Boolean).join(": ") || NO_REASON;
}

export const hashCause = (text: string): number => new Hash().reset().text(text).bits48;
