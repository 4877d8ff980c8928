// Finds the writes that a rollback undid. A span does not name its connection, so a transaction is recognised only if
// the pool is traced, and shows that the handler took no other connection meanwhile.
import type { TraceNode } from "../../ledger/assembly/trace-node";
import { isAtomic, onlyReads, readTransactionControl } from "../../ledger/facts/statement";
import type { ObservedDeadLetter } from "./input";
import type { SpanDetails } from "./span-details";
import type { Delivery } from "./surroundings";

type Step = "take" | "takeAndBegin" | "begin" | "commit" | "rollback" | "write" | "read" | "other";

function readStep(
  { fact: { shape }, parent }: TraceNode,
  details: ObservedDeadLetter["details"],
  own: SpanDetails,
): Step | undefined {
  const { meaning, database, statement, emptyStatement } = own;
  // One data source may wrap another.
  if (parent && details.get(parent.fact)?.meaning.takesConnection) return undefined;
  if (meaning.takesConnection) return meaning.takesConnection === "withoutBegin" ? "takeAndBegin" : "take";
  if (database === null || emptyStatement || meaning.onlyConnects) return undefined;
  const control = readTransactionControl(shape.name, statement);
  if (control) return control;
  if (isAtomic(shape.name, statement)) return "write";
  return onlyReads(database, shape.name, statement) ? "read" : "other";
}

interface Call {
  node: TraceNode;
  described: SpanDetails;
  step: Step;
}

/** Returns the handler's calls to each kind of database in which it rolled back, earliest first. */
function listCalls({ span, beneath }: Delivery, details: ObservedDeadLetter["details"]): Call[] {
  const calls: Call[] = [];
  for (const node of beneath.filter(({ fact }) => fact.shape.service === span.fact.shape.service)) {
    const described = details.get(node.fact);
    if (!described) return [];
    const step = readStep(node, details, described);
    if (step) calls.push({ node, described, step });
  }
  const databases = new Set(calls.filter(({ step }) => step === "rollback").map(({ described }) => described.database));
  // Node records a start in whole milliseconds, and a whole transaction can fit into one.
  return calls
    .filter(({ described: { database } }) => database === null || databases.has(database))
    .sort((a, b) => a.node.fact.start - b.node.fact.start || a.described.arrival - b.described.arrival);
}

function findUndone(delivery: Delivery, { details }: ObservedDeadLetter): TraceNode[] {
  const undone: TraceNode[] = [];
  /** How many transactions may be open. */
  let open = 0;
  /** The writes since the latest connection was taken. Undefined if they may be on several connections. */
  let writes: TraceNode[] | undefined;
  let previous: Step | undefined;
  /** Whether the latest transaction to end is known to have been rolled back. */
  let wasUndone = false;
  for (const { node, described, step } of listCalls(delivery, details)) {
    const succeeded = node.fact.shape.result === "ok";
    if (step === "take" || step === "takeAndBegin") {
      writes = open === 0 && previous !== "take" ? [] : undefined;
      if (step === "takeAndBegin") open++;
    } else if (step === "begin") {
      writes = ++open === 1 && succeeded ? writes && [] : undefined;
    } else if (step === "commit" && (previous === "commit" || previous === "rollback")) {
      // PostgreSQL's JDBC driver commits once more when the connection returns to auto-commit.
      if (wasUndone) undone.push(node);
    } else if (step === "commit" || step === "rollback") {
      const isSameServer = ({ fact }: TraceNode): boolean => details.get(fact)?.address === described.address;
      wasUndone = step === "rollback" && succeeded && open === 1 && writes !== undefined;
      if (wasUndone) undone.push(...(writes ?? []).filter(isSameServer));
      open = Math.max(0, open - 1);
      writes = undefined;
    } else if (step === "write") writes?.push(node);
    // A procedure or a change to the schema may commit by itself.
    else if (step === "other") writes = undefined;
    previous = step;
  }
  return undone;
}

export const findRolledBack = (subject: ObservedDeadLetter): Set<TraceNode> =>
  new Set(subject.around.deliveries.flatMap((delivery) => findUndone(delivery, subject)));
