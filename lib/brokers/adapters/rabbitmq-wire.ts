// Reads and publishes a message's properties as the bytes that are on the wire.
//
// amqplib's API cannot do that. It decodes every integer and float to a number, and every string as UTF-8, and it
// guesses a type when it encodes them again. So this file, and no other, uses amqplib's internals. package.json names
// one exact version of amqplib, and rabbitmq-headers.test.ts fails if an upgrade changes them.
import { createRequire } from "node:module";
import type { ChannelModel, ConfirmChannel, Message, MessageProperties } from "amqplib";
import { LeftOutError } from "../broker";
import type { Fields } from "../message";

interface Definitions {
  BasicProperties: number;
  BasicPublish: number;
  constants: { FRAME_HEADER: number; FRAME_END: number };
  decode(id: number, bytes: Buffer): Partial<MessageProperties>;
  encodeProperties(id: number, channel: number, bodySize: number, properties: object): Buffer;
}

interface ConnectionInternals {
  frameMax: number;
  unparsed: { bytes: Buffer };
  channels: Record<number, { buffer: { write(frame: Buffer): void } }>;
  recvFrame(): false | { id?: number; fields: object };
  sendContent(channel: number, body: Buffer): void;
}

interface ChannelInternals {
  ch: number;
  connection: ConnectionInternals;
  sendImmediately(method: number, fields: object): void;
  pushConfirmCallback(onConfirm: (error: Error | null) => void): void;
}

const requireInternal = createRequire(createRequire(import.meta.url).resolve("amqplib"));
const definitions: Definitions = requireInternal("./lib/defs");
const codec: { encodeTable(into: Buffer, table: Fields, at: number): number } = requireInternal("./lib/codec");

/** A frame starts with its type, its channel and its size. */
const FRAME_START = 7;
/** A content header frame then has a class, a weight and the body's size, before the properties. */
const PROPERTIES_START = FRAME_START + 12;

const received = new WeakMap<object, Buffer>();
/** Larger than any frame, because a decoded table can grow when it is encoded again. */
const scratch = Buffer.allocUnsafe(1024 * 1024);

/** Makes `readWireProperties` work for the messages that this connection receives from now on. */
export function keepWireProperties(model: ChannelModel): void {
  const connection = model.connection as unknown as ConnectionInternals;
  const receive = connection.recvFrame.bind(connection);
  connection.recvFrame = () => {
    const { bytes } = connection.unparsed;
    const frame = receive();
    // `recvFrame` calls itself until a whole frame has arrived, so only the innermost call has the frame's bytes.
    if (frame && frame.id === definitions.BasicProperties && !received.has(frame.fields))
      received.set(frame.fields, Buffer.from(bytes.subarray(PROPERTIES_START, FRAME_START + bytes.readUInt32BE(3))));
    return frame;
  };
}

export const readWireProperties = ({ properties }: Message): Buffer => received.get(properties) as Buffer;

export const decodeProperties = (wire: Buffer): Partial<MessageProperties> =>
  definitions.decode(definitions.BasicProperties, wire);

export const encodeProperties = (properties: Omit<Partial<MessageProperties>, "headers">): Buffer =>
  definitions.encodeProperties(definitions.BasicProperties, 0, 0, properties).subarray(PROPERTIES_START, -1);

/** The result starts with the table's length. */
export const encodeTable = (table: Fields): Buffer =>
  Buffer.from(scratch.subarray(0, codec.encodeTable(scratch, table, 0)));

export interface WireMessage {
  routingKey: string;
  /** The broker returns the message if no queue accepts it. */
  mandatory: boolean;
  properties: Buffer;
  content: Buffer;
}

/** If this throws, nothing was sent. */
export function publishOnWire(
  confirmChannel: ConfirmChannel,
  exchange: string,
  { routingKey, mandatory, properties, content }: WireMessage,
  onConfirm: (error: Error | null) => void,
): void {
  const channel = confirmChannel as unknown as ChannelInternals;
  const { ch, connection } = channel;
  const frame = Buffer.alloc(PROPERTIES_START + properties.length + 1, 0);
  // The broker would close the whole connection, and so put other messages in doubt.
  if (frame.length > connection.frameMax)
    throw new LeftOutError(`its headers do not fit in the broker's largest frame, of ${connection.frameMax} bytes`);
  frame.writeUInt8(definitions.constants.FRAME_HEADER, 0);
  frame.writeUInt16BE(ch, 1);
  frame.writeUInt32BE(frame.length - FRAME_START - 1, 3);
  frame.writeUInt16BE(definitions.BasicProperties, FRAME_START);
  frame.writeBigUInt64BE(BigInt(content.length), FRAME_START + 4);
  properties.copy(frame, PROPERTIES_START);
  frame.writeUInt8(definitions.constants.FRAME_END, frame.length - 1);

  channel.sendImmediately(definitions.BasicPublish, { exchange, routingKey, mandatory, immediate: false });
  connection.channels[ch]?.buffer.write(frame);
  connection.sendContent(ch, content);
  channel.pushConfirmCallback(onConfirm);
}
