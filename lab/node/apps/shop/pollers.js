const { pool } = require("../database");

async function relayOutbox() {
  const { rows } = await pool.query("DELETE FROM outbox RETURNING event");
  for (const { event } of rows) console.log(event);
}

/**
 * Starts the pollers that the environment asks for, and returns a function that stops them.
 * @param {import("express").Express} app
 */
exports.startPollers = (app) => {
  async function refreshSettings() {
    app.locals.shop = await (await fetch(`${process.env.SETTINGS_URL}/v1/settings/shop`)).json();
  }
  const timers = [
    process.env.OUTBOX && setInterval(() => relayOutbox().catch(console.error), 500),
    process.env.SETTINGS_URL && setInterval(() => refreshSettings().catch(console.error), 250),
  ];
  return () => timers.forEach(clearInterval);
};
