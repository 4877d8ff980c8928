const { randomUUID } = require("node:crypto");
const { Worker } = require("bullmq");
const { pool } = require("../database");
const { StatusError } = require("../http-json");
const { queueOptions } = require("../queue");
const { printTruth } = require("../truth");

// Without a listener, the loss of a connection that is in use would end the process.
pool.on("connect", (client) => client.on("error", console.error));

/** @param {string} path */
async function getFromCatalog(path) {
  const response = await fetch(process.env.CATALOG_URL + path, { signal: AbortSignal.timeout(1000) });
  const answer = await response.json();
  if (!response.ok) throw new StatusError(response.status);
  return answer;
}

/**
 * @param {{ id: number, quantity: number }} order
 * @param {string} delivery
 */
async function book({ id, quantity }, delivery) {
  if (quantity < 1) throw new RangeError("quantity must be positive");
  const { price, creditApproved, note } = await getFromCatalog(`/quotes/${id}`);
  const booking = [id, delivery, price.cents * quantity, note];
  const client = await pool.connect();
  try {
    await client.query("BEGIN");
    await client.query("INSERT INTO bookings (order_id, delivery, cents, note) VALUES ($1, $2, $3, $4)", booking);
    if (!creditApproved) throw new Error("credit check is pending");
    await client.query("INSERT INTO stock_moves (order_id, quantity, note) VALUES ($1, $2, $3)", [id, quantity, note]);
    await client.query("COMMIT");
  } catch (error) {
    await client.query("ROLLBACK").catch(console.error);
    throw error;
  } finally {
    client.release();
  }
  await getFromCatalog(`/shipping-dates/${id}`);
}

/** @param {import("bullmq").Job} job */
async function handle({ data, attemptsMade }) {
  const delivery = randomUUID();
  // A job that stalled runs again with the same count of attempts.
  printTruth({ delivery, order: data.id, at: Date.now(), position: `${data.id}-${attemptsMade}` });
  let ok = false;
  try {
    await book(data, delivery);
    ok = true;
  } finally {
    printTruth({ delivery, ok });
  }
}

new Worker("orders", handle, { ...queueOptions, concurrency: 12, lockDuration: 10_000, stalledInterval: 5000 })
  .on("error", console.error)
  .waitUntilReady()
  .then(() => console.log("ready"));
