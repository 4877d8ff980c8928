/** An explicit operation has an `operation.id`. An inferred operation is a message, an idempotency key or a trace. */
export type Identity = "explicit" | "inferred";

export interface OperationKey {
  identity: Identity;
  environment: string | null;
  scope: string | null;
  id: string;
  /** Two keys are equal exactly when their texts are equal. */
  text: string;
}

const withLength = (part: string | null): string => (part === null ? "-" : `${part.length}:${part}`);

export function operationKey(
  identity: Identity,
  environment: string | null,
  scope: string | null,
  id: string,
): OperationKey {
  return { identity, environment, scope, id, text: identity[0] + withLength(environment) + withLength(scope) + id };
}
