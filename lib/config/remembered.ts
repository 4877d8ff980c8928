// A store remembers what it was configured to keep and how it counts. A process that starts without a configuration
// file goes on with those settings, so that a forgotten flag removes no history, stores no payload and turns off no sign-in.
import type { Rules } from "../ledger/rules/counting-rules";
import { RecordKind, type RecordStore } from "../store/records";
import { loadConfig } from "./load";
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

/** Every process on a store goes by the retention that the store was last given. */
export const readRetention = async (records: RecordStore): Promise<Config["retention"]> =>
  (await REMEMBERED.get(records, "settings"))?.retention ?? loadConfig().retention;

/** The configuration of a process that has no file: `defaults`, with the store's rules and all that it remembers. */
export async function recall(records: RecordStore, rules: Rules, defaults: Config): Promise<Config> {
  const { mapping: attributes, rates, ...overrides } = rules;
  const remembered = await REMEMBERED.get(records, "settings");
  return {
    ...defaults,
    ...(overrides as Pick<Config, keyof typeof overrides>),
    attributes,
    cost: { unit: remembered?.costUnit, rates },
    retention: remembered?.retention ?? defaults.retention,
    access: { ...defaults.access, required: defaults.access.required || remembered?.requiresSignIn === true },
    publicUrl: defaults.publicUrl ?? remembered?.publicUrl,
    deadLetters: { ...defaults.deadLetters, ...(remembered?.omitsPayloads && { payloads: "omitted" }) },
  };
}
