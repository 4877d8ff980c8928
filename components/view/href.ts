import { DIMENSIONS } from "@/lib/ledger/dimensions";
import type { OperationItem } from "@/lib/queries/operations/list";

export type Settings = Record<string, string | number | null | undefined>;

export const FILTERS = [...DIMENSIONS, "layer"] as const;
export type FilterName = (typeof FILTERS)[number];

/** What goes along from one page to the next. */
const CARRIED = ["from", "to", ...FILTERS, "tz"];

/** A path with the view that `current` describes, changed by `settings`. Null removes a setting. */
export function buildHref(
  path: string,
  settings: Settings,
  current: Pick<URLSearchParams, "get">,
  carried: readonly string[] = CARRIED,
): string {
  const all = {
    ...Object.fromEntries(carried.map((name) => [name, current.get(name)])),
    ...withoutUndefined(settings),
  };
  const query = String(
    new URLSearchParams(
      Object.entries(all).flatMap(([name, value]) => (value === null ? [] : [[name, String(value)]])),
    ),
  );
  return query ? `${path}?${query}` : path;
}

const withoutUndefined = (settings: Settings): Settings =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));

type Addressed = Pick<OperationItem, "id" | "scope" | "environment">;

/** Where an operation is, as a path and settings. */
export const operationTarget = ({ id, scope, environment }: Addressed): [string, Settings] => [
  `/operations/${encodeURIComponent(id)}`,
  { scope, environment },
];

/** The API route of exactly this operation. */
export const operationRoute = (
  { id, scope, environment, identity }: Addressed & Pick<OperationItem, "identity">,
  rest: string,
  more = {},
): string =>
  `/api/operations/${encodeURIComponent(id)}/${rest}?${new URLSearchParams({ scope: scope ?? "", environment: environment ?? "", identity, ...more })}`;
