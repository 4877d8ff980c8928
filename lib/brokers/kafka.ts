import { z } from "zod";
import { secret, text, texts } from "../schema-parts";
import { declareBroker } from "./declaration";

export const kafka = declareBroker({
  type: "kafka",
  keys: {
    brokers: texts,
    queue: text,
    tls: z.boolean().default(false),
    sasl: z
      .strictObject({
        mechanism: z.enum(["plain", "scram-sha-256", "scram-sha-512"]),
        username: secret,
        password: secret,
      })
      .optional(),
  },
  defaultName: ({ queue }) => queue,
  listSecrets: ({ sasl }) => [sasl?.password],
  findReplayObstacle: () => undefined,
  traits: {
    hasNoIdentity: false,
    replayReachesOtherConsumers: true,
    keepsOnlyFirstDeathTime: false,
    deadLettersWithoutReason: false,
  },
  custody: false,
  connect: async (settings) => (await import(/* webpackIgnore: true */ "./adapters/kafka")).connect(settings),
});
