const { default: pRetry } = require("p-retry");
const { printTruth } = require("../truth");

/**
 * Tries a call up to three times.
 * @template T
 * @param {string} callee
 * @param {(number: number) => Promise<T>} call Gets the number of the try, from 1.
 */
exports.retry = (callee, call) =>
  pRetry(
    (number) => {
      if (number > 1) printTruth({ retry: callee });
      return call(number);
    },
    { retries: 2, minTimeout: 100 },
  );
