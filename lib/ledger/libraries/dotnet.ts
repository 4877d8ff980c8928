import type { Library } from "./library";

export const dotnet: Library = {
  name: ".NET: HttpClient",
  unsent: [{ types: ["name_resolution_error", "connection_error", "secure_connection_error", "proxy_tunnel_error"] }],
  gaveUp: [
    {
      types: [
        "TaskCanceledException",
        "OperationCanceledException",
        "response_ended",
        "invalid_response",
        "http_protocol_error",
      ],
    },
  ],
};
