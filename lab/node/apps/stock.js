const { setTimeout } = require("node:timers/promises");
const express = require("express");
const { hasFault } = require("./faults");
const { serve } = require("./serve");

let requests = 0;
const app = express();

app.get("/stock/:product", async (request, response) => {
  if (hasFault("stock-throttle") && ++requests % 3 !== 0) return response.status(429).json({ error: "slow down" });
  await setTimeout(hasFault("stock-slow") ? 4000 : 10);
  response.json({ product: request.params.product, available: 7 });
});

app.post("/reservations", async (_request, response) => {
  await setTimeout(400);
  response.status(201).json({});
});

serve(app);
