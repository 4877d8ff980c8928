import type { Library } from "./library";

export const go: Library = {
  name: "Go: net/http",
  // *net.OpError covers reads and writes too, so only the message proves anything.
  unsent: [{ message: /(?:^|: )dial tcp/ }],
  gaveUp: [
    { types: ["deadlineExceededError"] },
    { message: /context (?:canceled|deadline exceeded)|(?:^|: )(?:unexpected )?EOF$/ },
    { message: /i\/o timeout|Client\.Timeout exceeded|connection reset by peer/ },
  ],
};
