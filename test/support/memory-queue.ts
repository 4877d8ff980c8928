// A dead-letter queue in memory, for tests that choose how each send ends.
import { readSqsMessage } from "../../lib/brokers/formats/sqs";
import { TestSource } from "./test-source";

export class MemoryQueue extends TestSource {
  /** The originals on the dead-letter queue, and the bodies that have reached the source queue. */
  dead = [];
  arrived = [];
  harm = undefined;
  /** Is called for each message that is sent. `deliver` puts the message on its queue. */
  onSend = async (_body, deliver) => deliver();
  #ids = 0;

  static async open(settings = {}) {
    const source = { type: "sqs", url: "http://127.0.0.1:1/0/dead", region: "none", origin: "orders" };
    const queue = Object.assign(new MemoryQueue(), await TestSource.open({ ...source, ...settings }));
    queue.connection.broker = async () => queue.#makeBroker();
    return queue;
  }

  /** Dead-letters messages. The body "b7" is in group "b" at position 7, and a body with no number is in no group. */
  add(bodies, headers = {}) {
    for (const Body of bodies) {
      const [, MessageGroupId, SequenceNumber] = /^(\D+)(\d+)/.exec(Body) ?? [];
      const Attributes = { MessageGroupId, SequenceNumber, SentTimestamp: "1700000000000" };
      const MessageAttributes = Object.fromEntries(
        Object.entries(headers).map(([name, StringValue]) => [name, { StringValue }]),
      );
      this.dead.push({ MessageId: `${Body}/${++this.#ids}`, Body, Attributes, MessageAttributes });
    }
  }

  /** Returns the open dead letters, by their bodies. */
  async listOpen() {
    const letters = await this.store.list({}, undefined, 10_000);
    return Object.fromEntries(letters.map((letter) => [letter.messageId.split("/")[0], letter]));
  }

  async plan(bodies, input) {
    const open = await this.listOpen();
    return super.plan(
      bodies?.map((body) => open[body].id),
      input,
    );
  }

  #makeBroker() {
    return {
      ordersGroups: true,
      inspect: async () => ({ depth: this.dead.length, harm: this.harm }),
      open: async () => {
        const unread = [...this.dead];
        return {
          read: async () => unread.splice(0, 7).map((original) => ({ original, message: readSqsMessage(original) })),
          remove: async (messages) => {
            this.dead = this.dead.filter((each) => !messages.some(({ original }) => original === each));
          },
          close: async () => {},
        };
      },
      publish: (_, { Body }) => this.onSend(Body, () => void this.arrived.push(Body)),
      restore: (original) => this.onSend(original.Body, () => void this.dead.push(original)),
    };
  }
}
