const { trace } = require("@opentelemetry/api");
const { isBrokenCircuitError, isBulkheadRejectedError } = require("cockatiel");
const express = require("express");
const { collectDefaultMetrics, register } = require("prom-client");
const { pool } = require("../database");
const { serve } = require("../serve");
const { addAccountRoutes } = require("./accounts");
const { addOrderRoutes, closeReceipts } = require("./orders");
const { startPollers } = require("./pollers");
const { addProductRoutes, closeCache } = require("./products");
const { addReviewRoutes } = require("./reviews");

collectDefaultMetrics();
const app = express().use(express.json());

app.get("/healthz", (_request, response) => response.send("ok"));
app.get("/readyz", async (_request, response) => {
  await pool.query("SELECT 1");
  response.send("ok");
});
app.get("/metrics", async (_request, response) => response.type(register.contentType).send(await register.metrics()));

app.get("/events", (_request, response) => {
  response.type("text/event-stream").flushHeaders();
  const timer = setInterval(() => response.write("data: {}\n\n"), 1000);
  response.on("close", () => clearInterval(timer));
});

addProductRoutes(app);
addOrderRoutes(app);
addAccountRoutes(app);
addReviewRoutes(app);

app.use(function answerError(error, _request, response, _next) {
  const isRefused = isBrokenCircuitError(error) || isBulkheadRejectedError(error);
  response.status(isRefused ? 503 : 500).json({ error: error.message });
});

async function start() {
  await pool.query("SELECT 1");
  const stopPollers = startPollers(app);
  serve(app, () => Promise.all([stopPollers(), closeCache(), closeReceipts(), pool.end()]));
}

if (process.env.START_UP_SPAN)
  trace.getTracer("shop").startActiveSpan("start-up", (span) => start().finally(() => span.end()));
else start();
