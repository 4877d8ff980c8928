// A stand-in for a mail provider. It runs without tracing, like any other company's service.

const express = require("express");
const { hasFault } = require("./faults");
const { serve } = require("./serve");

const seen = new Set();

/** @param {string} order */
function chooseStatus(order) {
  const isFirst = !seen.has(order);
  seen.add(order);
  if (!hasFault("mail-fail")) return 202;
  if (/[14]$/.test(order) && isFirst) return 503;
  if (order.endsWith("7")) return 500;
  if (order.endsWith("9")) return 422;
  return 202;
}

const app = express().use(express.json());
app.post("/v3/messages", (request, response) => response.status(chooseStatus(request.body.order)).json({}));
serve(app);
