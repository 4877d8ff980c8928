// A GraphQL server answers every request at one URL, and reports most failures inside an HTTP 200.

import type { Side } from "./side";

const hasError = ({ fact }: Side): boolean => fact.shape.error !== null;

/**
 * Sets `innerError` on each request whose GraphQL operation failed. A mutation failed if any of its top fields did. A
 * query failed only if all of them did, because a part of the data is still an answer.
 */
export function markGraphqlErrors(sides: Side[]): void {
  const topFields = new Map<Side | undefined, Side[]>();
  for (const side of sides) {
    if (side.fact.shape.graphqlName !== null) topFields.set(side, []);
    else if (side.fact.shape.graphql === "field") topFields.get(side.parent)?.push(side);
  }
  for (const [operation, fields] of topFields as Map<Side, Side[]>) {
    const isMutation = operation.fact.shape.graphql === "mutation";
    const failed = isMutation ? [...fields, operation].find(hasError) : fields.every(hasError) ? fields[0] : undefined;
    if (failed && operation.standIn) operation.standIn.innerError ??= failed.fact.shape.error as string;
  }
}

/** Returns the name of the GraphQL operation that an entry itself runs. A call further down does not name the entry. */
export function findGraphqlName(sides: Side[], entry: Side): string | undefined {
  for (const { fact, standIn } of sides) {
    const { graphqlName } = fact.shape;
    if (graphqlName === null) continue;
    const isEntry = standIn === entry || (entry.fact.shape.kind === "client" && standIn?.parent === entry);
    if (isEntry) return graphqlName;
  }
  return undefined;
}
