const { createHash } = require("node:crypto");
const { pool } = require("../database");

const UNIQUE_VIOLATION = "23505";

/** A release that changes the algorithm refuses every stored password. */
const hashPassword = (/** @type {string} */ password) =>
  createHash(process.env.PASSWORD_HASH ?? "sha256")
    .update(password)
    .digest("hex");

/** @param {import("express").Express} app */
exports.addAccountRoutes = (app) => {
  app.post("/accounts", async ({ body }, response) => {
    try {
      await pool.query("INSERT INTO accounts VALUES ($1, $2)", [body.email, hashPassword(body.password)]);
      response.status(201).json({});
    } catch (error) {
      if (error.code !== UNIQUE_VIOLATION) throw error;
      response.status(409).json({ error: "this address has an account" });
    }
  });

  app.post("/login", async ({ body }, response) => {
    const { rows } = await pool.query("SELECT password_hash FROM accounts WHERE email = $1", [body.email]);
    if (rows[0]?.password_hash === hashPassword(body.password)) response.json({});
    else response.status(401).json({ error: "wrong password" });
  });
};
