// The connections to a Kafka cluster. Goodput sends the client's protocol requests itself, because the client's consumer
// needs a group, and its producer does not say whether a request that failed had been sent.
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import {
  type API,
  Base,
  type Connection,
  compressionsAlgorithms,
  type fetchV17,
  kGetApi,
  type listOffsetsV9,
  ProtocolError,
  type produceV11,
  type SASLMechanismValue,
} from "@platformatic/kafka";
import { decompress } from "fzstd";

// The client is written for Node 22. These are the two things that it uses and that Node 20 lacks.
(Promise as { withResolvers?: unknown }).withResolvers ??= () => {
  const resolvers = {};
  const promise = new Promise((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
  return { promise, ...resolvers };
};
if (!compressionsAlgorithms.zstd.available)
  Object.assign(compressionsAlgorithms.zstd, { decompressSync: (data: Buffer) => Buffer.from(decompress(data)) });

export interface ClusterSettings {
  brokers: string[];
  tls: boolean;
  sasl?: { mechanism: string; username: string; password: string };
}

export interface Topic {
  name: string;
  /** A topic that is deleted and created again gets a new id. */
  id: string;
  /** The address of each partition's leader, or undefined while the partition has none. */
  leaders: ({ host: string; port: number } | undefined)[];
}

/** The client gives every version of a request the same arguments and the same response. */
interface Requests {
  Fetch: typeof fetchV17.api;
  ListOffsets: typeof listOffsetsV9.api;
  Produce: typeof produceV11.api;
}

/** The waits before each retry. Together they outlast the election of a partition's new leader. */
const RETRY_DELAYS_MS = [100, 400, 1500];

/** The partition has no leader that can answer yet. */
export class NoLeaderError extends Error {
  readonly canRetry = true;

  constructor(topic: string, partition: number) {
    super(`partition ${partition} of ${topic} has no leader`);
  }
}

/** Returns the error and every error that it wraps, outermost first. */
function listCauses(error: unknown): Error[] {
  if (!(error instanceof Error)) return [];
  return [error, ...(error instanceof AggregateError ? error.errors : [error.cause]).flatMap(listCauses)];
}

/** Returns the error with which the broker answered. The client puts a batch's error after those of its records. */
export const findBrokerError = (error: unknown): ProtocolError | undefined =>
  listCauses(error).findLast((cause) => cause instanceof ProtocolError);

/** Returns what went wrong, with Kafka's own name for it. The client's outermost error says only that something did. */
export function describeError(error: unknown): string {
  const answer = findBrokerError(error);
  if (answer) return `${(answer.serverErrorMessage ?? answer.message).replace(/\.$/, "")} (${answer.apiId})`;
  const texts = listCauses(error).flatMap((cause) => (cause instanceof AggregateError ? [] : cause.message));
  return [...new Set(texts.map((text) => text.trim().replace(/\.$/, "")))].join(": ");
}

/** Repeats work that changes nothing in the cluster, for as long as it fails in a way that may pass. */
export async function retry<T>(work: (isRetry: boolean) => Promise<T>): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await work(attempt > 0);
    } catch (error) {
      const marks = listCauses(error).map((cause) => (cause as { canRetry?: boolean }).canRetry);
      const delay = RETRY_DELAYS_MS[attempt];
      if (delay === undefined || !marks.includes(true) || marks.includes(false)) throw error;
      await setTimeout(delay);
    }
  }
}

export class Cluster {
  readonly #client: Base;

  constructor({ brokers, tls, sasl }: ClusterSettings) {
    this.#client = new Base({
      clientId: "goodput",
      bootstrapBrokers: brokers,
      tls: tls ? {} : undefined,
      sasl: sasl && { ...sasl, mechanism: sasl.mechanism.toUpperCase() as SASLMechanismValue },
      autocreateTopics: false,
      connectTimeout: 10_000,
      retries: 0,
    });
  }

  /** Asks the cluster for the topic's partitions as they are now. */
  async findTopic(name: string): Promise<Topic> {
    const { topics, brokers } = await this.#client.metadata({ topics: [name], forceUpdate: true }).catch((error) => {
      // A broker gives no other answer to a client that lacks the SASL or TLS that it requires.
      if (this.#client.currentMetadata || !describeError(error).endsWith("Connection closed")) throw error;
      throw new Error("the broker closed the connection. Check that `sasl` and `tls` match its listener");
    });
    const topic = topics.get(name);
    if (!topic) throw new Error(`${name} is one of Kafka's internal topics`);
    return { name, id: topic.id, leaders: topic.partitions.map(({ leader }) => brokers.get(leader)) };
  }

  /** Connects to a partition's leader, and chooses the newest version of a request that the cluster knows. */
  async prepare<Name extends keyof Requests>(
    request: Name,
    topic: Topic,
    partition: number,
  ): Promise<{ api: Requests[Name]; leader: Connection }> {
    const address = topic.leaders[partition];
    if (!address) throw new NoLeaderError(topic.name, partition);
    const api: API<unknown[], unknown> | undefined = await promisify(this.#client[kGetApi]).call(this.#client, request);
    return { api: api as Requests[Name], leader: await this.#client.connections.get(address) };
  }

  close(): Promise<void> {
    return this.#client.close();
  }
}
