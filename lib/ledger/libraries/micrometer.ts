import type { Library } from "./library";

export const micrometer: Library = {
  name: "Micrometer Tracing: HTTP",
  aliases: {
    "http.request.method": ["method"],
    "http.response.status_code": ["status"],
    "exception.type": ["exception"],
  },
  aliasesNeed: ["uri", "outcome"],
};
