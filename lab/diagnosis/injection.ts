// Chooses an injection, and its right answer, from a seed alone.

import { groupBy } from "../../lib/collections";
import { Random } from "../../test/support/random";
import { type Application, type FaultSettings, FRONT_SERVICE, type SwitchedFault } from "../harness/application";
import type { System } from "../harness/system";
import { SYSTEMS } from "../systems";

const [FAILING, SLOW] = ["dependency_failing", "dependency_slow"];

/** Each fault, and the kinds of finding that name it rightly. */
const RIGHT_KINDS = {
  errors: [FAILING],
  refusals: [FAILING],
  "lost answers": [FAILING],
  killed: [FAILING],
  slow: [SLOW],
  timeouts: [FAILING, SLOW],
  "locked table": [FAILING, SLOW],
};

export type Fault = keyof typeof RIGHT_KINDS;

export interface Injection extends FaultSettings {
  seed: number;
  system: string;
  /** The service or the system at fault, which the first cause must name. */
  service: string;
  fault: Fault;
  /** The first cause must have one of these kinds. */
  kinds: string[];
  /** The table that the fault "locked table" locks. */
  table: string;
  usersPerSecond: number;
}

const CALL_TIMEOUT_MS = 2000;

export const toSwitchedFault = (fault: Exclude<Fault, "killed" | "locked table">): SwitchedFault =>
  fault === "timeouts" ? "slow" : fault;

function listServices({ callees, servers }: Application, fault: Fault): string[] {
  if (fault === "locked table") return ["postgresql"];
  if (fault === "killed") return [...Object.keys(callees), ...servers];
  const able = Object.keys(callees).filter((name) => callees[name]?.includes(toSwitchedFault(fault)));
  return fault === "errors" || fault === "slow" ? [...able, FRONT_SERVICE] : able;
}

export function chooseInjection(seed: number): Injection {
  const random = new Random(seed);
  const between = (least: number, most: number): number => least + random.below(most - least + 1);
  const languages = [...groupBy(SYSTEMS, ({ application }) => application.language).values()];
  const { name, application } = random.pick(languages[seed % languages.length] as System[]);
  const fault = random.pick(Object.keys(RIGHT_KINDS) as Fault[]);
  return {
    seed,
    system: name,
    service: random.pick(listServices(application, fault)),
    fault,
    kinds: RIGHT_KINDS[fault],
    table: random.pick(application.tables),
    usersPerSecond: between(3, 20),
    share: fault === "killed" || fault === "locked table" ? 1 : between(3, 10) / 10,
    delayMs: 100 * (fault === "timeouts" ? between(25, 60) : between(3, 15)),
    callTimeoutMs: CALL_TIMEOUT_MS,
    databaseTimeoutMs: random.pick([1500, 5000]),
    losesAnswers: fault === "lost answers",
  };
}

export function describeInjection({
  system,
  service,
  fault,
  table,
  share,
  delayMs,
  usersPerSecond,
}: Injection): string {
  const delay = fault === "slow" || fault === "timeouts" ? ` +${delayMs} ms` : "";
  const size =
    fault === "killed" ? "" : fault === "locked table" ? ` ${table}` : ` ${Math.round(100 * share)}%${delay}`;
  return `${system}, ${usersPerSecond}/s: ${service} ${fault}${size}`;
}
