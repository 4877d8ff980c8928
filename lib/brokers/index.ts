// The list of brokers, and the look-ups through which other code uses a broker without naming it.
import { z } from "zod";
import type { Broker } from "./broker";
import { bullmq } from "./bullmq";
import type { BrokerDeclaration, MessageTraits } from "./declaration";
import { kafka } from "./kafka";
import { rabbitmq } from "./rabbitmq";
import { serviceBus } from "./service-bus";
import { sqs } from "./sqs";

export const BROKERS = [rabbitmq, kafka, bullmq, sqs, serviceBus] as const;

type SourceSchema = (typeof BROKERS)[number]["schema"];

const DECLARATIONS = new Map<string, BrokerDeclaration>(BROKERS.map((broker) => [broker.type, broker]));

/** The traits of a message that did not come from a broker, such as a row of a CSV file. */
const NO_TRAITS: MessageTraits = {
  hasNoIdentity: false,
  replayReachesOtherConsumers: false,
  keepsOnlyFirstDeathTime: false,
  deadLettersWithoutReason: false,
};

export const findDeclaration = ({ type }: Pick<z.output<SourceSchema>, "type">): BrokerDeclaration =>
  DECLARATIONS.get(type) as BrokerDeclaration;

export const findTraits = ({ format }: { format: string }): MessageTraits =>
  DECLARATIONS.get(format)?.traits ?? NO_TRAITS;

/** One entry of `deadLetters.sources` in the configuration. */
export const sourceSchema = z
  .discriminatedUnion("type", BROKERS.map(({ schema }) => schema) as [SourceSchema, ...SourceSchema[]])
  .transform((source) => ({ ...source, name: source.name ?? findDeclaration(source).defaultName(source) }));

export type BrokerSource = z.output<typeof sourceSchema>;

export const connect = (source: BrokerSource): Promise<Broker> => findDeclaration(source).connect(source);

export const allowsCustody = (source: BrokerSource): boolean => findDeclaration(source).custody;
