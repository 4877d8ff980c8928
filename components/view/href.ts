import { DIMENSIONS } from "@/lib/ledger/dimensions";
import type { OperationItem } from "@/lib/queries/operations/list";

export type LinkSettings = Record<string, string | number | null | undefined>;

export const FILTERS = [...DIMENSIONS, "layer"] as const;
export type FilterName = (typeof FILTERS)[number];

/** The settings that a link keeps from one page to the next. */
const CARRIED = ["from", "to", ...FILTERS, "tz"];

/**
 * Builds a URL from `path`, the carried settings of `current`, and `settings` on top of those. A null value removes a
 * setting.
 */
export function buildHref(
  path: string,
  settings: LinkSettings,
  current: Pick<URLSearchParams, "get">,
  carried: readonly string[] = CARRIED,
): string {
  const merged = {
    ...Object.fromEntries(carried.map((name) => [name, current.get(name)])),
    ...withoutUndefined(settings),
  };
  const query = String(
    new URLSearchParams(
      Object.entries(merged).flatMap(([name, value]) => (value === null ? [] : [[name, String(value)]])),
    ),
  );
  return query ? `${path}?${query}` : path;
}

const withoutUndefined = (settings: LinkSettings): LinkSettings =>
  Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));

type OperationLinkFields = Pick<OperationItem, "id" | "scope" | "environment">;

/** Returns the path and the settings of an operation's page. */
export const toOperationTarget = ({ id, scope, environment }: OperationLinkFields): [string, LinkSettings] => [
  `/operations/${encodeURIComponent(id)}`,
  { scope, environment },
];

/** Returns the URL of an API route under exactly this operation, such as its `spans`. */
export const buildOperationApiUrl = (
  { id, scope, environment, identity }: OperationLinkFields & Pick<OperationItem, "identity">,
  subpath: string,
  parameters = {},
): string =>
  `/api/operations/${encodeURIComponent(id)}/${subpath}?${new URLSearchParams({ scope: scope ?? "", environment: environment ?? "", identity, ...parameters })}`;
