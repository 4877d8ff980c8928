// Two instrumentations of one client can each make a span for the same call, side by side.
//
//     SQLAlchemy  |------ SELECT ------|     one attempt
//     psycopg      |----- SELECT -----|

import type { Fact } from "../facts/fact";
import type { Side } from "./side";

/** The ends of twins differ by at most this time, or by a tenth of the call if that is more. */
const SLACK_MICROS = 5000;

const stripPort = (callee: string): string => callee.replace(/:\d+$/, "");

function areTwins(first: Fact, second: Fact): boolean {
  const a = first.shape;
  const b = second.shape;
  if (a.scope === b.scope || a.kind !== "client" || b.kind !== "client" || a.service !== b.service) return false;
  if (a.method !== b.method || a.system !== b.system || (a.method ?? a.system) === null || a.role !== b.role)
    return false;
  if (a.httpStatus !== b.httpStatus || (a.result === "ok") !== (b.result === "ok")) return false;
  if (a.callee && b.callee && stripPort(a.callee) !== stripPort(b.callee)) return false;
  const slack = Math.max(SLACK_MICROS, (first.end - first.start) / 10);
  // Calls that follow one another are not twins, however quick they are.
  const overlap = Math.min(first.end, second.end) - second.start;
  return (
    overlap > (second.end - second.start) / 2 &&
    second.start - first.start <= slack &&
    Math.abs(second.end - first.end) <= slack
  );
}

/**
 * Moves one of each pair of twins beneath the other, where the rules for nested CLIENT spans make them one attempt.
 * `siblings` are earliest first. Returns the siblings that stay.
 */
export function nestTwins(siblings: Side[]): Side[] {
  let staying: Side[] | undefined;
  for (let at = 0; at < siblings.length; at++) {
    const first = siblings[at] as Side;
    const second = siblings[at + 1];
    // Two calls that each have a receiving side are two calls.
    if (second && areTwins(first.fact, second.fact) && (first.beneath.length === 0 || second.beneath.length === 0)) {
      const [outer, inner] = first.beneath.length === 0 ? [first, second] : [second, first];
      outer.beneath = [inner];
      inner.connectionWait = Math.max(inner.connectionWait, outer.connectionWait);
      staying ??= siblings.slice(0, at);
      staying.push(outer);
      at++;
    } else staying?.push(first);
  }
  return staying ?? siblings;
}
