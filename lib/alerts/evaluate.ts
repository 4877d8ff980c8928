import { alertRulesOf } from "../config/alerts";
import type { Desk } from "../dead-letters/desk";
import { deadLetterSummary } from "../dead-letters/summary";
import { plural } from "../format";
import { advance } from "./advance";
import { deliveriesOf, plainNotice } from "./outbox";
import { readRule } from "./read-rule";
import { INCIDENTS, NO_ALERTS, type Notice, SILENCES, STATE } from "./state";
import { Survey } from "./survey";

async function digestOf(desk: Desk, now: number): Promise<Notice[]> {
  const { today, inflow, depth } = await deadLetterSummary(desk, undefined, now);
  const title = `${plural(inflow, "dead letter")} in the last day, and ${plural(depth, "is", "are")} open`;
  const lines = today.map(({ cause, count }) => `${plural(count, "message")}: ${cause}`);
  return today.length > 0 ? [plainNotice("digest", title, "/dead-letters", lines, now)] : [];
}

/** Reads every rule once. What that changes is committed with what must be sent, so a restart repeats nothing. */
export async function evaluate(desk: Desk, now: number, watchingSince: number): Promise<void> {
  const { records } = desk.store;
  const { alerts } = desk.config;
  const before = (await STATE.get(records, "state")) ?? NO_ALERTS;
  const survey = new Survey(desk, now, watchingSince, [...new Set(before.alerts.flatMap(({ layer }) => layer ?? []))]);
  const readings = [];
  for (const rule of alertRulesOf(alerts)) readings.push(await readRule(rule, survey));
  const { state, ended, notices } = advance(before, readings, await SILENCES.list(records, { from: now + 1 }), now);
  const [date, time] = new Date(now).toISOString().split("T") as [string, string];
  if (state.digested < date && time >= (alerts.digest || "00:00")) {
    state.digested = date;
    if (alerts.digest) notices.push(...(await digestOf(desk, now)));
  }
  if (JSON.stringify(state) === JSON.stringify(before)) return;
  await records.commit([
    STATE.put(state),
    ...ended.map((incident) => INCIDENTS.put(incident)),
    ...deliveriesOf(notices, alerts.channels),
  ]);
}
