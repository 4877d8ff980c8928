import type { Library } from "./library";

export const python: Library = {
  name: "Python: requests, httpx, aiohttp, urllib3",
  unsent: [
    { types: ["ConnectTimeout", "ConnectError", "ConnectionRefusedError"] },
    {
      types: [
        "ClientConnectorError",
        "ClientConnectorDNSError",
        "ClientConnectorSSLError",
        "ClientConnectorCertificateError",
        "ConnectionTimeoutError",
      ],
    },
    { types: ["NewConnectionError", "NameResolutionError", "ConnectTimeoutError", "EmptyPoolError"] },
    {
      types: ["ConnectionError", "MaxRetryError"],
      message: /NewConnectionError|NameResolutionError|ConnectTimeoutError/,
    },
  ],
  gaveUp: [
    { types: ["ReadTimeout", "WriteTimeout", "ReadError", "WriteError", "RemoteProtocolError", "ProtocolError"] },
    {
      types: [
        "ConnectionError",
        "ConnectionResetError",
        "ServerDisconnectedError",
        "ClientOSError",
        "ClientConnectionResetError",
      ],
    },
    { types: ["MaxRetryError"], message: /ReadTimeoutError|ProtocolError/ },
  ],
};
