export type Identity = "explicit" | "inferred";

export interface OperationKey {
  identity: Identity;
  environment: string | null;
  scope: string | null;
  id: string;
  /** Equal for equal keys. */
  text: string;
}

const sized = (part: string | null): string => (part === null ? "-" : `${part.length}:${part}`);

export function operationKey(
  identity: Identity,
  environment: string | null,
  scope: string | null,
  id: string,
): OperationKey {
  return { identity, environment, scope, id, text: `${identity[0]}${sized(environment)}${sized(scope)}${id}` };
}
