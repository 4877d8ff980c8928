// Groups dead letters into causes.
import { Hash } from "../../spans/hash";
import type { DescribedMessage } from "../../store/dead-letters/store";

const NO_REASON = "No reason given";
export const OTHER_CAUSES = "Other causes";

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
