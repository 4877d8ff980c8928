const { setTimeout } = require("node:timers/promises");
const { bulkhead, ConsecutiveBreaker, circuitBreaker, handleAll, noop } = require("cockatiel");
const { postJson, StatusError } = require("../http-json");
const { retry } = require("./retry");

const replicas = process.env.PAYMENTS_URLS?.split(",") ?? [];
const breaker = process.env.BREAKER
  ? circuitBreaker(handleAll, { halfOpenAfter: 1000, breaker: new ConsecutiveBreaker(5) })
  : noop;
const invoiceBulkhead = bulkhead(Number(process.env.INVOICE_LIMIT ?? 5));
let charges = 0;

/**
 * Charges take turns among the replicas, and a retry goes to the next replica.
 * @param {string} order
 * @param {(number: number, send: () => Promise<object>) => Promise<object>} [wrapTry]
 */
exports.charge = (order, wrapTry = (_number, send) => send()) => {
  const first = charges++;
  const send = (number) => postJson(`${replicas[(first + number) % replicas.length]}/charges`, { order });
  return breaker.execute(() => retry("payments", (number) => wrapTry(number, () => send(number))));
};

/**
 * Asks for an invoice, and then polls until it exists.
 * @param {string} order
 */
exports.fetchInvoice = (order) =>
  invoiceBulkhead.execute(async () => {
    await postJson(`${replicas[0]}/invoices`, { order });
    for (; ; await setTimeout(200)) {
      const response = await fetch(`${replicas[0]}/invoices/${encodeURIComponent(order)}`);
      const invoice = await response.text();
      if (response.ok) return JSON.parse(invoice);
      if (response.status !== 404) throw new StatusError(response.status);
    }
  });
