import { address, text } from "../schema-parts";
import { declareBroker, listUrlPasswords } from "./declaration";

export const bullmq = declareBroker({
  type: "bullmq",
  keys: {
    url: address(/^rediss?$/, "redis://host:6379"),
    queue: text,
    prefix: text.default("bull"),
  },
  defaultName: ({ queue }) => queue,
  listSecrets: ({ url }) => listUrlPasswords(url),
  findReplayObstacle: () => undefined,
  traits: {
    hasNoIdentity: false,
    replayReachesOtherConsumers: false,
    keepsOnlyFirstDeathTime: false,
    deadLettersWithoutReason: false,
  },
  custody: false,
  connect: async (settings) => (await import(/* webpackIgnore: true */ "./adapters/bullmq")).connect(settings),
});
