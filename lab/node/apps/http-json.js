class StatusError extends Error {
  name = "StatusError";

  /** @param {number} status */
  constructor(status) {
    super(`The service answered ${status}`);
    this.status = status;
  }
}

/**
 * Posts JSON, and throws unless the answer is a success.
 * @param {string} url
 * @param {object} body
 */
async function postJson(url, body) {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(Number(process.env.CALL_TIMEOUT_MS ?? 20_000)),
  });
  const answer = await response.text();
  if (!response.ok) throw new StatusError(response.status);
  return JSON.parse(answer);
}

module.exports = { postJson, StatusError };
