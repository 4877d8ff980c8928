import { z } from "zod";
import { address, secret, text } from "../schema-parts";
import { declareBroker, listUrlPasswords } from "./declaration";

export const sqs = declareBroker({
  type: "sqs",
  keys: {
    url: address(/^https?$/, "https://sqs.eu-west-1.amazonaws.com/123456789012/orders-dlq"),
    region: text,
    endpoint: z.url().optional(),
    credentials: z.strictObject({ accessKeyId: secret, secretAccessKey: secret }).optional(),
  },
  defaultName: ({ url }) => url.split("/").at(-1) as string,
  listSecrets: ({ url, credentials }) => [...listUrlPasswords(url), credentials?.secretAccessKey],
  findReplayObstacle: () => undefined,
  traits: {
    hasNoIdentity: false,
    replayReachesOtherConsumers: false,
    keepsOnlyFirstDeathTime: false,
    deadLettersWithoutReason: true,
  },
  // SQS counts each read as a delivery.
  custody: true,
  // SQS knows the source only of a message that it moved itself. For any other, a redrive fails with
  // CouldNotDetermineMessageSource.
  custodyWarning:
    "After a message is returned from custody, SQS cannot redrive it to its source queue by itself. Redrive it to a custom destination, or take custody again and replay it with Goodput.",
  connect: async (settings) => (await import(/* webpackIgnore: true */ "./adapters/sqs")).connect(settings),
});
