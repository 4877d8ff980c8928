import { z } from "zod";
import { address, numeric, oneOrMany, secret, section, text, texts } from "./parts";

const positive = (most: number) => numeric(z.number().positive().max(most));

const replay = z.strictObject({
  /** The queue to publish to. By default each message goes to the queue that it names as its source. */
  target: text.optional(),
  maxPerSecond: positive(100_000).default(50),
  canary: numeric(z.int().min(1).max(1000)).default(5),
  silentSeconds: positive(3600).default(30),
});

const common = {
  name: text.optional(),
  pollSeconds: positive(86_400).default(30),
  /** The queue whose dead letters these are, for a broker that does not record it. */
  origin: text.optional(),
  replay: z.preprocess((value) => (value === true ? {} : value || undefined), replay.optional()),
};

const source = z
  .discriminatedUnion("type", [
    z.strictObject({
      type: z.literal("rabbitmq"),
      url: address(/^amqps?$/, "amqp://user:password@host"),
      queue: text,
      browse: z.boolean().optional(),
      ...common,
    }),
    z.strictObject({
      type: z.literal("kafka"),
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
      ...common,
    }),
    z.strictObject({
      type: z.literal("bullmq"),
      url: address(/^rediss?$/, "redis://host:6379"),
      queue: text,
      prefix: text.default("bull"),
      ...common,
    }),
    z.strictObject({
      type: z.literal("sqs"),
      url: address(/^https?$/, "https://sqs.eu-west-1.amazonaws.com/123456789012/orders-dlq"),
      region: text,
      endpoint: z.url().optional(),
      credentials: z.strictObject({ accessKeyId: secret, secretAccessKey: secret }).optional(),
      ...common,
    }),
    z
      .strictObject({
        type: z.literal("service-bus"),
        connectionString: secret,
        queue: text,
        subscription: text.optional(),
        ...common,
      })
      .refine(
        ({ subscription, replay: on }) => !(subscription && on),
        "a subscription cannot be replayed: sending to its topic would reach all the others",
      ),
  ])
  .transform((each) => {
    const own =
      each.type === "sqs"
        ? (each.url.split("/").at(-1) as string)
        : each.type === "service-bus" && each.subscription
          ? `${each.queue}/${each.subscription}`
          : each.queue;
    return { ...each, name: each.name ?? own };
  });

export const deadLettersSchema = section({
  unclaimedHours: positive(10_000).default(2),
  unresolvedHours: positive(10_000).default(4),
  payloads: z.enum(["masked", "omitted", "whole"]).default("masked"),
  operationId: texts.default([]),
  deduplicating: texts.default([]),
  keyFile: text.optional(),
  sources: oneOrMany(source).refine(
    (all) => new Set(all.map(({ name }) => name)).size === all.length,
    "two have the same name: give one a name of its own",
  ),
});

export type BrokerSource = z.infer<typeof source>;
export type SourceOfType<Type extends BrokerSource["type"]> = Extract<BrokerSource, { type: Type }>;
