import type { Library } from "./library";

export const awsJava: Library = {
  name: "AWS SDK for Java",
  hiddenRetries: { event: "HTTP request failure" },
};
