import { z } from "zod";
import { secret, text } from "../schema-parts";
import { declareBroker } from "./declaration";

export const serviceBus = declareBroker({
  type: "service-bus",
  keys: {
    connectionString: secret,
    queue: text,
    subscription: text.optional(),
    /** Whether the queue has duplicate detection. Without this, a replay needs the Manage right in order to ask. */
    duplicateDetection: z.boolean().optional(),
  },
  defaultName: ({ queue, subscription }) => (subscription ? `${queue}/${subscription}` : queue),
  listSecrets: ({ connectionString }) => [/SharedAccess(?:Key|Signature)=([^;]+)/i.exec(connectionString)?.[1]],
  findReplayObstacle: ({ subscription }) =>
    subscription && "a subscription cannot be replayed: sending to its topic would reach all the others",
  traits: {
    hasNoIdentity: false,
    replayReachesOtherConsumers: false,
    keepsOnlyFirstDeathTime: false,
    deadLettersWithoutReason: false,
  },
  custody: false,
  connect: async (settings) => (await import(/* webpackIgnore: true */ "./adapters/service-bus")).connect(settings),
});
