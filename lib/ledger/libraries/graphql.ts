import type { Library } from "./library";

export const graphql: Library = {
  name: "GraphQL",
  // A server parses and checks its schema when it starts.
  spans: [{ name: /^graphql\.(?:parse|validate)Schema$/, means: { role: "overhead" } }],
};
