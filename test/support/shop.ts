// A small shop on a real RabbitMQ, traced with the real SDK. Its worker ships each order that checkout publishes.
import { setTimeout } from "node:timers/promises";
import { ROOT_CONTEXT, SpanKind } from "@opentelemetry/api";
import amqp from "amqplib";
import { contextWithSpan, endSpan, extractContext, injectHeaders, Telemetry } from "../../demo/telemetry";

export class Shop {
  /** Every order that was shipped, once for each time that it was shipped. */
  shipped = [];
  received = [];
  /** Returns how the call to the carrier ends: "ok", "lost answer", an HTTP status, or an error's type. */
  carrier = () => "ok";
  workMs = 0;

  constructor(queue) {
    this.queue = queue;
    this.dlq = `${queue}.dlq`;
    [this.exchange, this.key] = ["", queue];
  }

  /** With `routed`, orders go through a topic exchange as order.created, and are dead-lettered by that key. */
  async open(url, product, type = "classic", routed = false) {
    this.connection = await amqp.connect(url, { noDelay: true });
    this.channel = await this.connection.createConfirmChannel();
    await this.channel.assertQueue(this.dlq, { arguments: type === "classic" ? {} : { "x-queue-type": type } });
    if (routed) await this.#route();
    else await this.channel.assertQueue(this.queue, { deadLetterExchange: "", deadLetterRoutingKey: this.dlq });
    this.traceTo(product);
    await this.channel.consume(this.queue, (message) => this.#handle(message));
    return this;
  }

  async #route() {
    [this.exchange, this.key, this.dlx] = [`${this.queue}.events`, "order.created", `${this.queue}.dlx`];
    await this.channel.assertQueue(this.queue, { deadLetterExchange: this.dlx });
    for (const [queue, exchange] of [
      [this.queue, this.exchange],
      [this.dlq, this.dlx],
    ]) {
      await this.channel.assertExchange(exchange, "topic");
      await this.channel.bindQueue(queue, exchange, "order.*");
    }
  }

  traceTo({ otlpHttp }) {
    [this.front, this.worker, this.shipper] = ["checkout", "worker", "carrier"].map(
      (name) => new Telemetry(name, otlpHttp),
    );
  }

  #about = (id) => ({ "messaging.destination.name": this.queue, "messaging.message.id": `message-of-${id}` });

  /** Checkout answers 200 at once, whatever becomes of the message. */
  order(id, extra = {}) {
    const checkout = this.front.start("POST /checkout", SpanKind.SERVER, ROOT_CONTEXT, { "operation.id": id });
    const sent = this.front.start(`send ${this.queue}`, SpanKind.PRODUCER, contextWithSpan(checkout), this.#about(id));
    const body = Buffer.from(JSON.stringify({ id, email: `${id}@example.com`, ...extra }));
    this.channel.publish(this.exchange, this.key, body, {
      messageId: `message-of-${id}`,
      headers: injectHeaders(sent),
      persistent: true,
    });
    endSpan(sent, false);
    endSpan(checkout, false);
  }

  async #handle(message) {
    this.received.push(message);
    const { id, deadline } = JSON.parse(message.content);
    const { headers } = message.properties;
    const own = { ...this.#about(id), "operation.deadline": deadline, "attempt.kind": headers["attempt.kind"] };
    const delivery = this.worker.start(`process ${this.queue}`, SpanKind.CONSUMER, extractContext(headers), own);
    const post = { "http.request.method": "POST", "url.path": "/ship" };
    const call = this.worker.start("POST", SpanKind.CLIENT, contextWithSpan(delivery), {
      ...post,
      "peer.service": "carrier",
    });
    await setTimeout(this.workMs);
    const how = this.carrier(id);
    if (how === "ok" || how === "lost answer") {
      this.shipped.push(id);
      endSpan(this.shipper.start("POST /ship", SpanKind.SERVER, contextWithSpan(call), post), false, {
        "attempt.effect": "committed",
      });
    }
    const error = how === "lost answer" ? "TimeoutError" : how;
    endSpan(
      call,
      how !== "ok",
      how === "ok" ? {} : typeof how === "number" ? { "http.response.status_code": how } : { "error.type": error },
    );
    endSpan(delivery, how !== "ok");
    if (how === "ok") this.channel.ack(message);
    else this.channel.reject(message, false);
  }

  async depth(queue = this.dlq) {
    return (await this.channel.checkQueue(queue)).messageCount;
  }

  async close() {
    await this.connection.close();
    await Promise.allSettled([this.front, this.worker, this.shipper].map((each) => each.stop()));
  }
}
