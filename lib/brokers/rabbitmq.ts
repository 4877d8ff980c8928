import { z } from "zod";
import { address, text } from "../schema-parts";
import { declareBroker, listUrlPasswords } from "./declaration";

export const rabbitmq = declareBroker({
  type: "rabbitmq",
  keys: {
    url: address(/^amqps?$/, "amqp://user:password@host"),
    queue: text,
    browse: z.boolean().optional(),
  },
  defaultName: ({ queue }) => queue,
  listSecrets: ({ url }) => listUrlPasswords(url),
  findReplayObstacle: () => undefined,
  traits: {
    hasNoIdentity: true,
    replayReachesOtherConsumers: false,
    keepsOnlyFirstDeathTime: true,
    deadLettersWithoutReason: false,
  },
  // A quorum queue counts each read as a delivery.
  custody: true,
  connect: async (settings) => (await import(/* webpackIgnore: true */ "./adapters/rabbitmq")).connect(settings),
});
