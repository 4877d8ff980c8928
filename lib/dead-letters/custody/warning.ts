import { type BrokerSource, findDeclaration } from "../../brokers";

/** Returns what a person must know before taking custody of this queue or returning it, if there is anything. */
export function findCustodyWarning(source: Pick<BrokerSource, "type">): string | null {
  const declaration = findDeclaration(source);
  return (declaration.custody && declaration.custodyWarning) || null;
}
