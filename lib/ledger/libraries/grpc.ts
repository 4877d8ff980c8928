import type { Library } from "./library";

export const grpc: Library = {
  name: "gRPC",
  counters: [{ key: "previous-rpc-attempts", first: 0 }],
  spans: [
    { name: /(?:^|[/.:])grpc\.health\.v1\.Health[/.]/, means: { role: "routine", background: "probe" } },
    // grpc-java sets no kind, and neither library names the callee or sets any rpc.* attribute.
    { name: /^Sent\.(.+)[./][^./]+$/, means: { kind: "client", rpc: true }, captures: "callee" },
    { name: /^Recv\..+[./]/, means: { kind: "server", rpc: true } },
    // A call that found no connection has no address.
    { kind: "client", name: /^([\w.]+)\/\w+$/, values: { "rpc.system.name": /^grpc$/ }, means: {}, captures: "callee" },
    { name: /^Attempt\./, values: { "transparent-retry": /^true$/ }, means: { repeats: true } },
  ],
  unsent: [
    { message: /No connection established|Name resolution failed|failed to connect to all addresses/ },
    { message: /Error while dialing|name resolver error|while waiting for connections to become ready/ },
  ],
};
