// The list of frameworks, and the function that adds what their headers say to a message from any broker.
import { type RawMessage, toCount, toText } from "../message";
import { celery } from "./celery";
import type { CarriedMessage, Framework, FrameworkFacts, Unwrapped } from "./framework";
import { kafkaConnect } from "./kafka-connect";
import { kafkaStreams } from "./kafka-streams";
import { lambda } from "./lambda";
import { massTransit } from "./masstransit";
import { nServiceBus } from "./nservicebus";
import { smallRye } from "./smallrye";
import { sns } from "./sns";
import { springAmqp } from "./spring-amqp";
import { springCloudStream } from "./spring-cloud-stream";
import { springKafka } from "./spring-kafka";

/** If several frameworks state a fact, the first one in this list is believed. */
const FRAMEWORKS: Framework[] = [
  springKafka,
  kafkaConnect,
  kafkaStreams,
  springCloudStream,
  springAmqp,
  smallRye,
  massTransit,
  nServiceBus,
  celery,
  lambda,
  sns,
];

/** An example is a MassTransit envelope in an SNS notification in the record of a Lambda invocation. */
const MOST_ENVELOPES = 3;

/** Whether a framework added this header to describe a failure. If a replay kept it, it would mislead the consumer. */
export const isFailureHeader = (name: string): boolean =>
  FRAMEWORKS.some(({ failureHeaders }) => failureHeaders?.test(name));

export const isBinaryNumberHeader = (name: string): boolean =>
  FRAMEWORKS.some(({ binaryNumbers }) => binaryNumbers?.test(name));

/** A body that is nested too deep to be written again stays closed, so that it cannot stop the reading of its queue. */
function tryUnwrap({ unwrap }: Framework, { body, payload = body, headers }: RawMessage): Unwrapped | undefined {
  try {
    return unwrap?.(payload, headers);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Opens each envelope, from the outermost inwards. An outer header outranks an inner one of the same name. */
function openEnvelopes(message: RawMessage): void {
  const opened: Framework[] = [];
  const open = (framework: Framework): boolean => {
    const inner = tryUnwrap(framework, message);
    if (!inner) return false;
    const added = Object.entries(inner.headers).filter(
      ([name, value]) => toText(value) !== undefined && !(name in message.headers),
    );
    message.headers = { ...message.headers, ...Object.fromEntries(added) };
    message.payload = inner.payload ?? message.payload;
    return true;
  };
  while (opened.length < MOST_ENVELOPES) {
    const framework = FRAMEWORKS.find((each) => !opened.includes(each) && open(each));
    if (!framework) return;
    opened.push(framework);
  }
}

/** A time of death is better than a time of sending. Of two deaths, the later one left the message where it is. */
function chooseTime(broker: RawMessage["time"], stated: RawMessage["time"]): RawMessage["time"] {
  if (!broker || !stated) return broker ?? stated;
  return stated.of === "death" && (broker.of !== "death" || stated.at > broker.at) ? stated : broker;
}

/** On Kafka, a record's id is its partition and offset in the source topic, because the consumer's spans have those. */
function setSourcePosition(message: RawMessage, { partition, offset }: NonNullable<FrameworkFacts["position"]>): void {
  const isWhole = partition !== undefined && offset !== undefined;
  if (message.format === "kafka" || message.id === undefined)
    message.id = isWhole ? `${partition}:${offset}` : undefined;
  if (partition !== undefined && /^\d+$/.test(partition)) message.originPartition = Number(partition);
  if (message.order) message.order.position = offset;
}

/** Adds to `message` what its headers and envelopes say, and returns it. Every reader of a format ends with this. */
export function addFrameworkFacts(
  message: RawMessage,
  { firstHeaders, route = {} }: Partial<Pick<CarriedMessage, "firstHeaders" | "route">> = {},
): RawMessage {
  openEnvelopes(message);
  const { headers, queue = message.guess, origin, id, time } = message;
  const carried = { headers, firstHeaders: firstHeaders ?? headers, queue, origin, route };
  const names = Object.keys(headers);
  const isUsed = ({ failureHeaders, markers = failureHeaders }: Framework): boolean =>
    names.some((name) => markers?.test(name));
  const all = FRAMEWORKS.filter(isUsed).flatMap((framework) => framework.read?.(carried) ?? []);
  const find = <Name extends keyof FrameworkFacts>(name: Name): FrameworkFacts[Name] =>
    all.find((facts) => facts[name])?.[name];

  message.fromBroker = { id, time, origin };
  // A message that expired has often only waited between two tries, in a queue that nobody consumes.
  if (origin === undefined || message.brokerReason === "expired") message.origin = find("origin") ?? origin;
  message.id = find("id") ?? id;
  const position = find("position");
  if (position) setSourcePosition(message, position);
  const isCopied = time && message.format === "kafka" && find("keepsTimestamp");
  message.time = chooseTime(isCopied ? { ...time, of: "sending" } : time, find("time"));
  message.group ??= find("group");
  message.reason ??= find("reason");
  message.attempts = toCount(Math.max(message.attempts ?? 0, find("attempts") ?? 0));
  message.deadline = find("deadline");
  return message;
}
