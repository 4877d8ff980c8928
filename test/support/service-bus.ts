// A stand-in for a Service Bus namespace, to which the real SDK connects on loopback. It follows Microsoft's pages on
// browsing, locks and settlement, duplicate detection and shared access policies. It is not the service.
//
// A policy's name lists its rights, such as "Listen-Send". Signatures are not checked.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createHttpsServer } from "node:https";
import { createServer } from "node:net";
import rhea from "rhea";
import frames from "rhea/lib/frames.js";
import { onTestFinished } from "vitest";
import { Queue } from "./service-bus-queue";

const { types } = rhea;
const TLS_HANDSHAKE = 0x16;
const LOCK_LOST = { condition: "com.microsoft:message-lock-lost", description: "The lock supplied is invalid." };

const hasRight = (token, right) => new RegExp(`skn=[\\w-]*(?:${right}|Manage)`).test(token);
const toQueueName = (address) => address.replace(/\/\$deadletterqueue.*/i, "");
const toBigInt = (long) => (Buffer.isBuffer(long) ? long.readBigInt64BE() : BigInt(long));

/** A delivery's tag is its lock token, in the byte order of a .NET Guid. */
function toTag(token) {
  const tag = rhea.string_to_uuid(token);
  for (const [from, to] of [
    [0, 4],
    [4, 6],
    [6, 8],
  ])
    tag.subarray(from, to).reverse();
  return tag;
}

/** rhea decodes a message before any handler sees it. Tests also need its bytes, to check types. */
const { decode } = rhea.message;
rhea.message.decode = (bytes) => Object.defineProperty(decode(bytes), "bytes", { value: bytes });

/** The operations of a queue's management link. Each returns a status and a body. */
const OPERATIONS = {
  "com.microsoft:peek-message"(queue, body) {
    const letters = queue.peek(toBigInt(body["from-sequence-number"]), body["message-count"]);
    return [letters.length > 0 ? 200 : 204, { messages: letters.map((each) => ({ message: queue.encode(each) })) }];
  },
  "com.microsoft:renew-lock"(queue, body) {
    const letter = queue.findLocked(rhea.uuid_to_string(body["lock-tokens"][0]));
    if (!letter) return [410, null, LOCK_LOST];
    letter.lockedUntil = Date.now() + queue.lockMs;
    return [200, { expirations: [new Date(letter.lockedUntil)] }];
  },
  "com.microsoft:receive-by-sequence-number"(queue, body) {
    const letter = queue.dead.find(({ sequence }) => sequence === toBigInt(body["sequence-numbers"][0]));
    if (!letter?.deferred || queue.isLocked(letter))
      return [404, null, { condition: "com.microsoft:message-not-found", description: "Failed to lock the message." }];
    const token = types.wrap_uuid(rhea.string_to_uuid(queue.lock(letter)));
    return [200, { messages: [{ "lock-token": token, message: queue.encode(letter) }] }];
  },
  "com.microsoft:update-disposition"(queue, body) {
    const token = rhea.uuid_to_string(body["lock-tokens"][0]);
    return queue.settle(token, body["disposition-status"] === "completed") ? [200, null] : [410, null, LOCK_LOST];
  },
};

function serveAmqp(socket, queues) {
  const container = rhea.create_container({ autoaccept: false, autosettle: false, treat_modified_as_released: false });
  container.sasl_server_mechanisms.enable_anonymous();
  const replyLinks = new Map();
  let token = "";
  const findQueue = (terminus) => queues.get(toQueueName(terminus.address));

  function attach(link, { address }, right) {
    link.set_source(link.source);
    link.set_target(link.target);
    if (address === "$cbs") return;
    if (!findQueue({ address }))
      link.close({ condition: "amqp:not-found", description: `The messaging entity '${address}' could not be found.` });
    else if (!hasRight(token, address.endsWith("$management") ? "Listen" : right))
      link.close({ condition: "amqp:unauthorized-access", description: `'${right}' claim(s) are required.` });
  }

  function reply({ reply_to, message_id }, status, body, error) {
    replyLinks.get(reply_to).send({
      correlation_id: message_id,
      application_properties: {
        "status-code": status,
        statusCode: status,
        errorCondition: error?.condition,
        statusDescription: error?.description,
      },
      body,
    });
  }

  function deliver({ sender }) {
    if (!/\$deadletterqueue$/i.test(sender.source.address) || !sender.is_open()) return;
    const queue = findQueue(sender.source);
    const { outgoing } = sender.session;
    const room = Math.min(
      sender.credit - (outgoing.next_delivery_id - outgoing.next_pending_delivery),
      outgoing.available(),
    );
    for (const letter of queue.listAvailable().slice(0, Math.max(0, room))) {
      const lockToken = queue.lock(letter);
      sender.send(queue.encode(letter), toTag(lockToken), 0).token = lockToken;
    }
  }

  function settle({ sender, delivery }, isCompleted) {
    if (!delivery.token) return delivery.update(true);
    const isHeld = findQueue(sender.source).settle(delivery.token, isCompleted);
    const outcome = isHeld ? rhea.message.accepted() : rhea.message.rejected({ error: LOCK_LOST });
    // rhea can merge two outcomes that differ, so write each by itself.
    sender.session.output(
      frames.disposition({ role: false, first: delivery.id, settled: true, state: outcome.described() }),
    );
    delivery.settled = delivery.remote_settled = true;
  }

  function receive({ receiver, delivery, message }) {
    const { address } = receiver.target;
    if (address === "$cbs") {
      token = message.body;
      reply(message, 202);
    } else if (address.endsWith("$management"))
      reply(message, ...OPERATIONS[message.application_properties.operation](findQueue(receiver.target), message.body));
    else {
      const queue = findQueue(receiver.target);
      const condition = queue.refuse(message);
      if (!condition) queue.accept(message);
      receiver.session.incoming.process(receiver.session);
      if (condition) delivery.reject({ condition, description: `refused with ${condition}` });
      else delivery.accept();
      return receiver.session.incoming.process(receiver.session);
    }
    delivery.accept();
  }

  container
    .on("sender_open", ({ sender }) => {
      // The SDK names its reply link for tokens, and gives the one for management a target.
      replyLinks.set(sender.name, sender).set(sender.target?.address, sender);
      attach(sender, sender.source, "Listen");
    })
    .on("receiver_open", ({ receiver }) => attach(receiver, receiver.target, "Send"))
    .on("sendable", deliver)
    .on("sender_draining", (context) => {
      deliver(context);
      context.sender.set_drained(true);
    })
    .on("accepted", (context) => settle(context, true))
    .on("modified", (context) => settle(context, false))
    .on("message", receive)
    .on("disconnected", () => {})
    .on("error", () => {});
  container.create_connection({ receiver_options: { max_message_size: 262_144 } }).accept(socket);
}

/** Answers the request for a queue's description, which needs the Manage right. */
function describeQueue({ url, headers }, response, queues) {
  const name = new URL(url, "https://127.0.0.1").pathname.slice(1);
  if (!hasRight(headers.authorization, "Manage"))
    return response.writeHead(401).end("<Error><Code>401</Code><Detail>Manage claim is required.</Detail></Error>");
  const queue = queues.get(name);
  const fields = {
    LockDuration: "PT1M",
    MaxSizeInMegabytes: 1024,
    MaxDeliveryCount: 10,
    RequiresDuplicateDetection: queue.duplicateDetection,
    RequiresSession: false,
    EnablePartitioning: false,
    EnableBatchedOperations: true,
    EnableExpress: false,
    DeadLetteringOnMessageExpiration: false,
    DefaultMessageTimeToLive: "P14D",
    DuplicateDetectionHistoryTimeWindow: "PT10M",
    CreatedAt: "2001-01-01T00:00:00Z",
    UpdatedAt: "2001-01-01T00:00:00Z",
    AccessedAt: "2001-01-01T00:00:00Z",
  };
  const counts = `<CountDetails xmlns:c="counts"><c:DeadLetterMessageCount>${queue.dead.length}</c:DeadLetterMessageCount></CountDetails>`;
  const description = Object.entries(fields).map(([field, value]) => `<${field}>${value}</${field}>`);
  response.end(
    `<entry><id>https://${headers.host}/${name}</id><content type="application/xml"><QueueDescription>${description.join("")}${counts}</QueueDescription></content></entry>`,
  );
}

/**
 * Starts a namespace with one queue. The SDK uses one port for AMQP and for HTTPS. Without the files of a certificate,
 * HTTPS connections are dropped.
 */
export async function startServiceBus(name = "orders", certificate = undefined) {
  const queue = new Queue();
  const queues = new Map([[name, queue]]);
  const sockets = new Set();
  const https =
    certificate &&
    createHttpsServer(
      { cert: readFileSync(certificate.cert), key: readFileSync(certificate.key) },
      (request, response) => describeQueue(request, response, queues),
    );
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket.on("error", () => {}));
    socket.once("data", (first) => {
      socket.pause().unshift(first);
      if (first[0] !== TLS_HANDSHAKE) serveAmqp(socket.resume(), queues);
      else if (https) https.emit("connection", socket);
      else socket.destroy();
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const disconnect = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    server.close();
    disconnect();
  });
  const endpoint = `Endpoint=sb://127.0.0.1:${server.address().port};UseDevelopmentEmulator=true`;
  return {
    queue,
    disconnect,
    connectAs: (rights) => `${endpoint};SharedAccessKeyName=${rights};SharedAccessKey=k3y-of-the-bus`,
  };
}
