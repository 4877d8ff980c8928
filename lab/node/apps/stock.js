const { setTimeout } = require("node:timers/promises");
const express = require("express");
const { hasFault, SLOW_MS } = require("./faults");
const { serve } = require("./serve");

let requests = 0;
const app = express();

app.get("/stock/:product", async (request, response) => {
  if (hasFault("stock-throttle") && ++requests % 3 !== 0) return response.status(429).json({ error: "slow down" });
  if (hasFault("stock-refuse")) return response.status(503).json({ error: "overloaded" });
  if (hasFault("stock-fail")) throw new Error("The stock record cannot be read");
  await setTimeout(hasFault("stock-slow") ? SLOW_MS : 10);
  if (hasFault("stock-drop")) return request.socket.destroy();
  response.json({ product: request.params.product, available: 7 });
});

app.post("/reservations", async (_request, response) => {
  await setTimeout(400);
  response.status(201).json({});
});

serve(app);
