// What a broker must declare about itself. A declaration loads no client library until its `connect` is called.
import { z } from "zod";
import { numeric, positive, text } from "../schema-parts";
import type { Broker, RestoringBroker } from "./broker";

const replay = z.strictObject({
  /** The queue to publish to. By default each message goes to the queue that it names as its source. */
  target: text.optional(),
  maxPerSecond: positive(100_000).default(50),
  canary: numeric(z.int().min(1).max(1000)).default(5),
  silentSeconds: positive(3600).default(30),
});

/** The configuration keys that every source has, whatever its broker. */
const COMMON_KEYS = {
  name: text.optional(),
  pollSeconds: positive(86_400).default(30),
  /** The queue whose dead letters these are, for a broker that does not record it. */
  origin: text.optional(),
  /**
   * Which messages are sent strictly in order: those of each group, key or session; those and also all the others of
   * each source queue; or none.
   */
  keepOrder: z.enum(["groups", "queue", "none"]).default("groups"),
  replay: z.preprocess((value) => (value === true ? {} : value || undefined), replay.optional()),
};

type Parsed<Keys extends z.ZodRawShape> = z.output<z.ZodObject<Keys>>;

/**
 * How a broker treats its messages. These traits also apply to a message that was imported from a file, if the
 * message's `format` is the broker's type.
 */
export interface MessageTraits {
  /** Two messages can look exactly alike, because the broker gives a message no id or position of its own. */
  hasNoIdentity: boolean;
  /** A replay also reaches the queue's other consumers, which have already handled the message. */
  replayReachesOtherConsumers: boolean;
  /** If a message dies several times, or the application parks it, the broker keeps only the first time of death. */
  keepsOnlyFirstDeathTime: boolean;
  /** It is the broker that dead-letters a message, although the broker records no reason for doing so. */
  deadLettersWithoutReason: boolean;
}

interface CommonParts<Type, Keys, Settings> {
  /** The value of `type` in the configuration, and the `format` of the broker's messages. */
  type: Type;
  /** The schemas of the configuration keys that this broker adds to the common ones. */
  keys: Keys;
  /** Returns the name of a source that the configuration does not name. */
  defaultName(settings: Settings): string;
  /** Returns the values that must never be shown, in each form in which the client library might quote them. */
  listSecrets(settings: Settings): (string | undefined)[];
  /** Returns why this source cannot be replayed, or undefined if it can. Replay is then a configuration error. */
  findReplayObstacle(settings: Settings): string | undefined;
  traits: MessageTraits;
}

/**
 * `custody` says whether an operator may take the broker's messages into custody. A broker needs custody if polling
 * can harm its messages, and its adapter must then be able to put a message back. `custodyWarning` says
 * what a message loses by being taken and returned.
 */
type Connecting<Settings> =
  | { custody: true; custodyWarning?: string; connect(settings: Settings): Promise<RestoringBroker> }
  | { custody: false; connect(settings: Settings): Promise<Broker> };

export type BrokerDeclaration<Type = string, Keys = z.ZodRawShape, Settings = object> = CommonParts<
  Type,
  Keys,
  Settings
> &
  Connecting<Settings>;

/** Checks a declaration's types, and adds the schema of a whole source. */
export function declareBroker<const Type extends string, Keys extends z.ZodRawShape>(
  declaration: BrokerDeclaration<Type, Keys, Parsed<Keys>>,
) {
  const schema = z
    .strictObject({ type: z.literal(declaration.type), ...declaration.keys, ...COMMON_KEYS })
    .superRefine((parsed, context) => {
      // TypeScript cannot work out the output of a generic shape.
      const source = parsed as Parsed<Keys> & Parsed<typeof COMMON_KEYS>;
      const message = source.replay && declaration.findReplayObstacle(source);
      if (message) context.addIssue({ code: "custom", message });
    });
  return { ...declaration, schema };
}

/** Returns the password in a URL, both as it is written and decoded. */
export function listUrlPasswords(url: string): string[] {
  const { password } = new URL(url);
  // Unlike `decodeURIComponent`, this does not throw on a stray percent sign.
  const decoded = new URLSearchParams(`p=${password.replaceAll("+", "%2B")}`).get("p");
  return [password, decoded ?? ""];
}
