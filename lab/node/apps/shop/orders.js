const { setTimeout } = require("node:timers/promises");
const { trace } = require("@opentelemetry/api");
const { Queue } = require("bullmq");
const { pool } = require("../database");
const { hasFault, SLOW_MS } = require("../faults");
const { queueOptions } = require("../queue");
const { charge, fetchInvoice } = require("./payments-client");

/** @typedef {{ id: string, customer: string, product: number }} Order */

const receipts = process.env.QUEUE_URL ? new Queue("receipts", queueOptions) : undefined;

/**
 * @param {Order} order
 * @param {Parameters<typeof charge>[1]} [wrapTry]
 */
async function placeOrder({ id, customer, product }, wrapTry) {
  await pool.query("INSERT INTO orders VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", [id, customer, product]);
  await charge(id, wrapTry);
  await receipts?.add("send receipt", { order: id }, { attempts: 3, backoff: { type: "exponential", delay: 300 } });
}

/**
 * `TAGGING` chooses one of the two ways to set `operation.id`.
 * @type {Record<string, (order: Order) => Promise<void>>}
 */
const CHECKOUTS = {
  none: placeOrder,
  attribute(order) {
    trace.getActiveSpan()?.setAttribute("operation.id", order.id);
    return placeOrder(order);
  },
  module(order) {
    const { attempt, operation } = require("goodput/instrument");
    return operation({ id: order.id, name: "checkout", deadline: Date.now() + 5000 }, () =>
      placeOrder(order, (number, send) => attempt({ number, name: "charge" }, send)),
    );
  },
};

/** @param {import("express").Express} app */
exports.addOrderRoutes = (app) => {
  app.post("/checkout", async (request, response) => {
    if (hasFault("shop-fail")) throw new Error("The basket cannot be priced");
    if (hasFault("shop-slow")) await setTimeout(SLOW_MS);
    await CHECKOUTS[process.env.TAGGING ?? "none"](request.body);
    response.status(201).json({ id: request.body.id });
  });

  app.get("/orders", async (request, response) => {
    const customer = request.get("x-customer");
    if (!customer) return response.status(401).json({ error: "sign in" });
    const { rows: orders } = await pool.query("SELECT id, product FROM orders WHERE customer = $1", [customer]);
    for (const order of orders)
      order.name = (await pool.query("SELECT name FROM products WHERE id = $1", [order.product])).rows[0].name;
    response.json(orders);
  });

  app.get("/orders/:id/invoice", async (request, response) => response.json(await fetchInvoice(request.params.id)));
};

exports.closeReceipts = () => receipts?.close();
