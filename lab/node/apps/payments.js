const { setTimeout } = require("node:timers/promises");
const express = require("express");
const { hasFault, SLOW_MS } = require("./faults");
const { serve } = require("./serve");

const INVOICE_MS = 500;

const charged = new Set();
const invoicesReadyAt = new Map();
const app = express().use(express.json());

app.post("/charges", async (request, response) => {
  const { order } = request.body;
  if (hasFault("payments-refuse") || hasFault(`payments-refuse-${process.env.REPLICA}`))
    return response.status(503).json({ error: "overloaded" });
  if (hasFault("payments-fail")) throw new Error("The card network gave no usable answer");
  await setTimeout(hasFault("payments-slow") ? SLOW_MS : 40);
  const isFirst = !charged.has(order);
  charged.add(order);
  if (hasFault("payments-drop") || (isFirst && hasFault("payments-lose-answers"))) return request.socket.destroy();
  response.status(201).json({ order });
});

app.post("/invoices", (request, response) => {
  invoicesReadyAt.set(request.body.order, Date.now() + INVOICE_MS);
  response.status(202).json({});
});

app.get("/invoices/:order", (request, response) => {
  if (Date.now() >= invoicesReadyAt.get(request.params.order)) response.json({ order: request.params.order });
  else response.status(404).json({ error: "not ready" });
});

serve(app);
