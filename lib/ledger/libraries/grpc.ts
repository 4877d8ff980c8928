import type { Library } from "./library";

export const grpc: Library = {
  name: "gRPC",
  counters: [{ key: "previous-rpc-attempts", first: 0 }],
  unsent: [{ message: /No connection established|Name resolution failed|failed to connect to all addresses/ }],
};
