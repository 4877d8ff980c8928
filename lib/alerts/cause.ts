// Decides which finding names an incident. See "Incidents" in docs/alerts.md.

import { groupBy } from "../collections";
import { type Finding, readSubject } from "../findings/finding";
import type { Incident, KnownCause, OfferedCause } from "./state";

/** Trouble that began this long after an incident was raised is not the trouble that raised it. */
const LATER_MS = 30_000;
/** Two findings that begin this close together may be two readings of one fault. */
const TOGETHER_MS = 15_000;
/** Every alert stores the service names around it, up to this many. The names of its cause come first. */
const MOST_NAMES = 100;

/** A finding's id changes whenever its start is revised. This key does not. */
const identify = (finding: Finding): string =>
  JSON.stringify([finding.kind, finding.service ?? finding.to, readSubject(finding)]);

export interface CauseGroup {
  cause: OfferedCause;
  /** The names by which the alerts of this cause and of its symptoms find one another. */
  around: string[];
}

/** Returns a group for each cause among `findings`, by the cause's id. Each cause must come before its symptoms. */
export function groupByCause(findings: Finding[]): Map<string, CauseGroup> {
  return new Map(
    Array.from(
      groupBy(findings, ({ cause, id }) => cause ?? id),
      ([id, own]) => {
        const [first, ...rest] = own as [Finding, ...Finding[]];
        const { title, action, startedAt } = first;
        const symptoms = [...new Set(rest.map(identify))].slice(0, MOST_NAMES);
        const around = [...new Set(own.flatMap((each) => [each.kind + each.to, ...each.around]))].slice(0, MOST_NAMES);
        return [id, { cause: { title, action, key: identify(first), startedAt, symptoms }, around }];
      },
    ),
  );
}

export const beganAfter = (startedAt: number | undefined, incident: Incident): boolean =>
  startedAt !== undefined && startedAt > incident.startedAt + LATER_MS;

/** The diagnosis may find a deeper cause, or read the same fault in another way. A symptom never replaces its cause. */
function replaces(offered: KnownCause, known: KnownCause): boolean {
  if (offered.symptoms.includes(known.key)) return true;
  return !known.symptoms.includes(offered.key) && Math.abs(offered.startedAt - known.startedAt) <= TOGETHER_MS;
}

/** Returns the cause that should name the incident, or undefined if the incident keeps the title that it has. */
export function chooseCause(incident: Incident, offered: OfferedCause[]): OfferedCause | undefined {
  const { cause: known } = incident;
  return (
    offered.find(({ key }) => key === known?.key) ??
    offered.find((each) => !beganAfter(each.startedAt, incident) && (!known || replaces(each, known)))
  );
}
