// Adds to a finding about a service where its trouble is concentrated, and whether a deploy came just before.

import { formatShare } from "../../format";
import { AttemptFlag } from "../../ledger/measures/attempt-record";
import type { LedgerContext } from "../../queries/operations/find";
import type { Finding, Investigation } from "../finding";
import { type Concentration, findConcentration, isPromising } from "./concentration";
import { findDeploy, toDeployEvidence } from "./deploy";
import { PROPERTY_WORDS } from "./properties";
import { type ListedSample, listSample, readSample, type Trouble } from "./sample";

/** A version that first reports later than this after the start is more likely the repair than the cause. */
const START_ERROR_MS = 5000;

/** Reading spans is slow, so it is done for only the worst findings of each kind, and for this many operations of a group. */
const MOST_SAMPLED_FINDINGS = 2;
const READ = { first: 8, most: 40 };

async function queryConcentration(
  ledger: LedgerContext,
  listed: ListedSample,
  now: number,
): Promise<Concentration | undefined> {
  if (!isPromising(await readSample(ledger, listed, READ.first, now))) return undefined;
  return findConcentration(await readSample(ledger, listed, READ.most, now));
}

/** The sample is small, so a sentence gives its shares to the nearest 5%. */
const formatRoughly = (share: number): string => formatShare(Math.max(1, Math.round(20 * share)) / 20);

function describe({ property, value, shareOfBad, shareOfAll }: Concentration, badCalls: string): string {
  const ofAll = shareOfAll < 0.025 ? "under 5%" : `about ${formatRoughly(shareOfAll)}`;
  const ofBad = shareOfBad > 0.999 ? "all" : `about ${formatRoughly(Math.min(0.95, shareOfBad))}`;
  return `In a sample, ${PROPERTY_WORDS[property]} ${value} has ${ofBad} of the ${badCalls}, but only ${ofAll} of all calls.`;
}

const investigateService =
  (badCalls: string, defineTrouble: (finding: Finding) => Trouble): Investigation =>
  async (finding, ledger, during, { now, rank }) => {
    const { title, action, evidence, service, from, startedAt } = finding;
    const selection = { ...during, layer: undefined };
    const listed =
      rank < MOST_SAMPLED_FINDINGS
        ? await listSample(ledger.store, finding, selection, defineTrouble(finding))
        : undefined;
    const concentration = listed && (await queryConcentration(ledger, listed, now));
    // A caller's new version can send a wrong request or a slow statement, and a database reports no version of its own.
    const services = [service ?? [], from ?? []].flat();
    const deploy = await findDeploy(ledger.store, selection, { startedAt, startErrorMs: START_ERROR_MS, services });
    const sentences = [
      concentration && describe(concentration, badCalls),
      deploy && `The trouble began after the deploy of ${deploy.service} ${deploy.to}.`,
      action,
    ];
    return {
      title,
      action: sentences.filter(Boolean).join(" "),
      evidence: {
        ...evidence,
        concentratedBy: concentration?.property ?? null,
        concentratedIn: concentration?.value ?? null,
        concentratedShareOfBad: concentration?.shareOfBad ?? null,
        concentratedShareOfAll: concentration?.shareOfAll ?? null,
        ...toDeployEvidence(deploy),
      },
    };
  };

export const investigateFailures = investigateService("failed calls", () => ({
  side: "receiver",
  isBad: ({ flags }) => (flags & AttemptFlag.ownFault) !== 0,
}));

const OWN_TIMEOUT = AttemptFlag.ownFault | AttemptFlag.timedOut;

/** An attempt is slow if it took longer than halfway from the usual mean to the mean during the finding. */
export const investigateSlowness = investigateService("slow calls", ({ evidence: { place, meanMs, usualMeanMs } }) => {
  const limitMicros = (1000 * (Number(usualMeanMs) + Number(meanMs))) / 2;
  const part = place === "service" ? "executing" : "admission";
  return {
    side: place === "caller" ? "caller" : "receiver",
    isBad: (record) => record[part] > limitMicros || (record.flags & OWN_TIMEOUT) === OWN_TIMEOUT,
  };
});
