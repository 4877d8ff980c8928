import type { Library } from "./library";

export const envoy: Library = {
  name: "Envoy and Istio",
  aliases: { "url.path": ["grpc.path"], "user_agent.original": ["user_agent"] },
  counters: [{ key: "retry.count", first: 0 }],
  spans: [
    // The flags of a request that ran out of retries describe only its last try.
    {
      kind: "client",
      values: { response_flags: /\bURX\b/, "http.status_code": /^(?:0|50[234])$/ },
      means: { result: "gaveUp", error: "URX" },
    },
    { values: { response_flags: /\b(?:UO|RL|DO)\b/ }, means: { result: "refused" } },
    { kind: "client", values: { response_flags: /\b(?:UH|UF|NR|NC|DF)\b/ }, means: { result: "unsent" } },
    { values: { response_flags: /\b(?:UH|UF|NR|NC|DF)\b/ }, means: { result: "refused" } },
    { values: { response_flags: /\b(?:UT|UC|UR|LR|SI|DC)\b/ }, means: { result: "gaveUp" } },
    { values: { component: /^proxy$/, "http.status_code": /^0$/ }, means: { result: "gaveUp", error: "no response" } },
    {
      kind: "client",
      values: { upstream_cluster: /^(?:outbound\|\d+\|[^|]*\|)?([^;]+)/ },
      means: {},
      captures: "callee",
    },
  ],
};
