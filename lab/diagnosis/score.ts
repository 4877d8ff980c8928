// Scores the diagnosis on the kept recordings.

import { evaluateAlerts } from "../../lib/alerts/evaluate";
import { ALERT_STATE } from "../../lib/alerts/state";
import type { Finding } from "../../lib/findings/finding";
import { checkRecording, DEADLINE_MS } from "./effect";
import type { Injection } from "./injection";
import { findEventTime, readTruth } from "./recordings";
import { replay } from "./replay";

/** The diagnosis must name the cause rightly in this share of the injections. */
const TARGET = 0.95;

const describeFinding = ({ kind, service, title }: Finding): string => `${kind} at ${service}: ${title}`;

async function scoreInjection(directory: string, name: string): Promise<{ isRight: boolean; wasQuiet: boolean }> {
  const truth = readTruth(directory, name);
  const { service, kinds } = truth.injection as Injection;
  const onset = findEventTime(truth, "onset");
  const [early, findings] = await replay(directory, name, async ({ advanceTo, listFindings }) => {
    await advanceTo(onset);
    const early = await listFindings();
    await advanceTo(onset + DEADLINE_MS);
    return [early, await listFindings()] as const;
  });
  const cause = findings.find((finding) => finding.cause === null);
  const isRight = cause?.service === service && kinds.includes(cause.kind);
  console.log(`${name} ${isRight ? "right" : "WRONG"}  ${truth.about} → ${cause ? describeFinding(cause) : "nothing"}`);
  if (!isRight || early.length > 0) console.log(`    Users saw: ${checkRecording(truth).text}`);
  for (const finding of early) console.log(`    BEFORE THE ONSET: ${describeFinding(finding)}`);
  return { isRight, wasQuiet: early.length === 0 };
}

/** Returns whether the target is met, with no finding before any onset. */
export async function scoreInjections(directory: string, names: string[]): Promise<boolean> {
  let [right, early] = [0, 0];
  for (const name of names) {
    const { isRight, wasQuiet } = await scoreInjection(directory, name);
    if (isRight) right++;
    if (!wasQuiet) early++;
  }
  const percent = ((100 * right) / names.length).toFixed(1);
  console.log(
    `Injections: ${right} of ${names.length} right (${percent}%), and ${early} with a finding before the onset.`,
  );
  return right >= TARGET * names.length && early === 0;
}

/** Asks as often as the alert rules are evaluated, because a false finding can last only seconds. */
export async function scoreHealthyRun(directory: string, name: string): Promise<boolean> {
  const truth = readTruth(directory, name);
  const [start, end] = [findEventTime(truth, "start"), findEventTime(truth, "end")];
  const [findings, alerts] = [new Map<string, string>(), new Map<string, string>()];
  const formatTime = (at: number): string => `at ${Math.round((at - start) / 1000)} s`;
  await replay(directory, name, async ({ app, advanceTo, listFindings }) => {
    const { every } = app.config.alerts;
    for (let now = start + every; now <= end; now += every) {
      await advanceTo(now);
      for (const finding of await listFindings())
        if (!findings.has(finding.id))
          findings.set(finding.id, `finding ${formatTime(now)}: ${describeFinding(finding)}`);
      await evaluateAlerts(app, now, start);
      for (const { rule, subject, firedAt, sentence } of (await ALERT_STATE.get(app.store.records, "state"))?.alerts ??
        [])
        if (firedAt === now) alerts.set(`${rule} ${subject} ${now}`, `alert ${formatTime(now)}: ${rule}: ${sentence}`);
    }
  });
  const isQuiet = findings.size + alerts.size === 0;
  console.log(`${name} ${isQuiet ? "right" : "WRONG"}  ${findings.size} findings and ${alerts.size} alerts`);
  if (isQuiet) return true;
  const events = truth.events.map((event) => `${event.name} ${formatTime(event.at)}`).join(", ");
  for (const line of [
    `Users saw: ${checkRecording(truth).text}`,
    `Events: ${events}`,
    ...findings.values(),
    ...alerts.values(),
  ])
    console.log(`    ${line}`);
  return false;
}
