// Keeps a message's application properties as the bytes that are on the wire.
//
// The SDK cannot do that. It would send an int back as an unsigned int and a Guid as bytes, and what it gives for a
// DateTimeOffset cannot be stored. So this file, and no other, reaches into rhea, which is the SDK's AMQP library.
import { createRequire } from "node:module";
import type { ServiceBusReceivedMessage } from "@azure/service-bus";

interface Typed {
  type: { typecode: number };
  descriptor?: Typed;
  value: unknown;
}

interface Reader {
  position: number;
  read(): Typed;
  read_constructor(): { typecode: number };
}

interface Rhea {
  message: { decode(bytes: Buffer): { application_properties?: object } };
  types: { Reader: new (bytes: Buffer) => Reader };
}

// This must be the copy that the SDK itself loads.
const rhea: Rhea = createRequire(createRequire(import.meta.url).resolve("@azure/service-bus"))("rhea-promise");

/** The codes are those of the AMQP 1.0 specification. */
const SECTION_DESCRIPTORS: unknown[] = [0x74, "amqp:application-properties:map"];
const TYPE = { ulong: 0x80, long: 0x81, map32: 0xd1 };

/** The bytes of the whole message from which each set of application properties was decoded. */
const encodedMessages = new WeakMap<object, Buffer>();
const { decode } = rhea.message;
rhea.message.decode = (bytes) => {
  const decoded = decode(bytes);
  if (decoded.application_properties) encodedMessages.set(decoded.application_properties, bytes);
  return decoded;
};

export type EncodedProperty = [name: string, value: Buffer];

export function readEncodedProperties({ applicationProperties }: ServiceBusReceivedMessage): EncodedProperty[] {
  if (!applicationProperties) return [];
  const bytes = encodedMessages.get(applicationProperties) as Buffer;
  const reader = new rhea.types.Reader(bytes);
  let start = 0;
  while (!SECTION_DESCRIPTORS.includes(reader.read().descriptor?.value)) start = reader.position;
  const end = reader.position;
  reader.position = start;
  // A map's constructor is followed by its size and its count.
  const sizeAndCount = reader.read_constructor().typecode === TYPE.map32 ? 8 : 2;
  reader.position += sizeAndCount;
  const properties: EncodedProperty[] = [];
  while (reader.position < end) {
    const name = String(reader.read().value);
    const from = reader.position;
    reader.read();
    properties.push([name, bytes.subarray(from, reader.position)]);
  }
  return properties;
}

/** Returns a value that the SDK sends as these bytes. */
export function toTypedValue(encoded: Buffer): unknown {
  const typed = new rhea.types.Reader(encoded).read();
  // rhea rounds some 64-bit integers when it reads them, but it writes eight bytes as they are.
  if (typed.type.typecode === TYPE.ulong || typed.type.typecode === TYPE.long) typed.value = encoded.subarray(-8);
  return typed;
}
