import type { Library } from "./library";

export const python: Library = {
  name: "Python: requests, httpx",
  unsent: [
    { types: ["ConnectTimeout", "ConnectError", "PoolTimeout", "ConnectionRefusedError"] },
    { types: ["ConnectionError"], message: /NewConnectionError|NameResolutionError/ },
  ],
  gaveUp: [
    { types: ["ReadTimeout", "WriteTimeout", "ReadError", "WriteError", "RemoteProtocolError"] },
    { types: ["ConnectionError", "ConnectionResetError"] },
  ],
};
