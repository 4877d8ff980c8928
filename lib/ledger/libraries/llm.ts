import type { Library } from "./library";

export const llm: Library = {
  name: "LLM clients",
  aliases: { "gen_ai.provider.name": ["gen_ai.system", "llm.provider", "llm.system"] },
  spans: [
    { kind: "internal", values: { "openinference.span.kind": /^(?:LLM|EMBEDDING)$/ }, means: { kind: "client" } },
  ],
  refused: [
    { types: ["RateLimitError", "RateLimitException", "OverloadedError", "ResourceExhausted"] },
    { message: /\bError code: (?:429|503|529)\b/ },
  ],
  gaveUp: [{ types: ["APIConnectionError"] }],
};
