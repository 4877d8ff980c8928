import { expect, test } from "vitest";
import { z } from "zod";
import { BROKERS, sourceSchema } from "../../lib/brokers";
import { describeFailure } from "../../lib/brokers/failure";

// The secrets here are ordinary words in an ordinary sentence, so general masking does not find them.
const describeQuoting = (source, words) => describeFailure(source, new Error(`it said ${words.join(" and ")} twice`));
const hidden = (count) => `it said ${Array(count).fill("[secret]").join(" and ")} twice`;

/** Fills every key of a JSON Schema. Each string is at once a URL with a password and a connection string. */
function fill(schema, path) {
  if (schema.const !== undefined) return schema.const;
  if (schema.type === "array") return [fill(schema.items, path)];
  if (schema.type === "string") return `x://user:${path}%2Bword@host/;SharedAccessKey=${path}word`;
  if (schema.type !== "object") return undefined;
  return Object.fromEntries(Object.entries(schema.properties).map(([key, each]) => [key, fill(each, path + key)]));
}

test.each(BROKERS)("no secret that $type declares can appear in a described failure", (broker) => {
  const source = fill(z.toJSONSchema(broker.schema, { io: "input", unrepresentable: "any" }), "my");
  const secrets = broker.listSecrets(source).filter(Boolean);
  expect(describeQuoting(source, secrets)).toBe(hidden(secrets.length));
  for (const secret of secrets) {
    const errors = [secret, new AggregateError([new Error(secret)]), new Error(`${secret} ${secret}`)];
    for (const error of errors) expect(describeFailure(source, error)).not.toContain(secret);
    // A long error is shortened only after its secrets are hidden.
    expect(describeFailure(source, `${"a ".repeat(247)}${secret}`)).not.toContain(secret.slice(0, 6));
  }
});

test.each([
  [{ type: "rabbitmq", url: "amqp://shop:red%2Ffox+@127.0.0.1", queue: "q" }, ["red%2Ffox+", "red/fox+"]],
  [{ type: "bullmq", url: "redis://:red%fox@127.0.0.1", queue: "q" }, ["red%fox"]],
  [
    { type: "kafka", brokers: "127.0.0.1:1", queue: "q", sasl: { mechanism: "plain", username: "u", password: "fox" } },
    ["fox"],
  ],
  [
    {
      type: "sqs",
      url: "http://user:fox@127.0.0.1/1/q",
      region: "r",
      credentials: { accessKeyId: "id", secretAccessKey: "foxglove" },
    },
    ["fox", "foxglove"],
  ],
  [{ type: "service-bus", queue: "q", connectionString: "Endpoint=sb://127.0.0.1/;SharedAccessKey=fox" }, ["fox"]],
  [
    { type: "service-bus", queue: "q", connectionString: "SharedAccessSignature=fox;Endpoint=sb://127.0.0.1/" },
    ["fox"],
  ],
])("the credentials of %j are declared as secrets", (source, secrets) => {
  expect(describeQuoting(sourceSchema.parse(source), secrets)).toBe(hidden(secrets.length));
});
