const axios = require("axios");
const { Redis } = require("ioredis");
const { pool } = require("../database");
const { retry } = require("./retry");

const cache = new Redis(process.env.CACHE_URL);
const stock = axios.create({ baseURL: process.env.STOCK_URL, timeout: Number(process.env.CALL_TIMEOUT_MS ?? 20_000) });

/** @param {number} id */
async function findProduct(id) {
  const cached = await cache.get(`product:${id}`);
  if (cached) return JSON.parse(cached);
  const [product] = (await pool.query("SELECT id, name, price FROM products WHERE id = $1", [id])).rows;
  if (product) await cache.set(`product:${id}`, JSON.stringify(product), "EX", 60);
  return product;
}

/** @param {import("express").Express} app */
exports.addProductRoutes = (app) => {
  app.get("/products/:id", async (request, response) => {
    const product = await findProduct(Number(request.params.id));
    if (!product) return response.status(404).json({ error: "no such product" });
    const { data } = await retry("stock", () => stock.get(`/stock/${product.id}`));
    response.json({ ...product, available: data.available });
  });

  app.post("/cart", async (request, response) => {
    await pool.query("INSERT INTO carts (product) VALUES ($1)", [request.body.product]);
    // The customer does not need to wait for the reservation.
    stock.post("/reservations", request.body).catch(console.error);
    response.status(202).json({});
  });
};

exports.closeCache = () => cache.quit();
