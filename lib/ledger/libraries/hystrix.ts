import type { Library } from "./library";

export const hystrix: Library = {
  name: "Hystrix",
  refused: [
    {
      types: ["HystrixRuntimeException"],
      message: /short-circuited|could not acquire a semaphore|could not be queued/,
    },
    { message: /hystrix: (?:circuit open|max concurrency)/ },
  ],
  gaveUp: [{ types: ["HystrixRuntimeException"], message: /timed-out/ }, { message: /hystrix: timeout/ }],
};
