// A store remembers its retention settings and its counting rules. A process that starts without a configuration file
// continues with those settings. So a forgotten flag never removes history, stores payloads or turns off sign-in.
import type { Rules } from "../ledger/rules/counting-rules";
import { RecordKind, type RecordStore } from "../store/records";
import { retentionSchema } from "./retention";
import type { Config } from "./schema";

interface Remembered extends Pick<Config, "retention"> {
  id: "settings";
  costUnit: string | undefined;
  omitsPayloads: boolean;
  requiresSignIn: boolean;
  publicUrl: string | undefined;
}

const REMEMBERED = new RecordKind<Remembered>("remembered", () => 0);

export const isRemembered = async (records: RecordStore): Promise<boolean> =>
  (await REMEMBERED.get(records, "settings")) !== undefined;

export function remember(records: RecordStore, config: Config): Promise<void> {
  const { retention, cost, deadLetters, access, publicUrl } = config;
  return records.commit([
    REMEMBERED.put({
      id: "settings",
      retention,
      costUnit: cost.unit,
      omitsPayloads: deadLetters.payloads === "omitted",
      requiresSignIn: access.required || access.oidc !== undefined,
      publicUrl,
    }),
  ]);
}

/**
 * Every process on a store uses the retention settings that the store was given last. A setting that an earlier release
 * did not know has its default.
 */
export const readRetention = async (records: RecordStore): Promise<Config["retention"]> => ({
  ...retentionSchema.parse({}),
  ...(await REMEMBERED.get(records, "settings"))?.retention,
});

/**
 * Builds the configuration of a process that has no file, from `defaults`, the store's rules and the remembered
 * settings.
 */
export async function recall(records: RecordStore, rules: Rules, defaults: Config): Promise<Config> {
  const { mapping: attributes, rates, ...overrides } = rules;
  const remembered = await REMEMBERED.get(records, "settings");
  return {
    ...defaults,
    ...(overrides as Pick<Config, keyof typeof overrides>),
    attributes,
    cost: { unit: remembered?.costUnit, rates },
    retention: { ...defaults.retention, ...remembered?.retention },
    access: { ...defaults.access, required: defaults.access.required || remembered?.requiresSignIn === true },
    publicUrl: defaults.publicUrl ?? remembered?.publicUrl,
    deadLetters: { ...defaults.deadLetters, ...(remembered?.omitsPayloads && { payloads: "omitted" }) },
  };
}
