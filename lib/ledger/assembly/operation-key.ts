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

/** Keys come in runs that differ only in their ids. */
let last = { identity: "", environment: null as string | null, scope: null as string | null, prefix: "" };

export function operationKey(
  identity: Identity,
  environment: string | null,
  scope: string | null,
  id: string,
): OperationKey {
  if (last.identity !== identity || last.environment !== environment || last.scope !== scope)
    last = { identity, environment, scope, prefix: `${identity[0]}${sized(environment)}${sized(scope)}` };
  return { identity, environment, scope, id, text: last.prefix + id };
}
