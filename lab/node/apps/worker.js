const { Queue, UnrecoverableError, Worker } = require("bullmq");
const { pool } = require("./database");
const { postJson } = require("./http-json");
const { queueOptions } = require("./queue");
const { printTruth } = require("./truth");

/** @param {import("bullmq").Job} job */
async function sendReceipt({ data: { order } }) {
  await postJson(`${process.env.MAIL_URL}/v3/messages`, { order }).catch((error) => {
    throw error.status === 422 ? new UnrecoverableError("The address is not valid") : error;
  });
  await pool.query("UPDATE orders SET receipt_sent = true WHERE id = $1", [order]);
}

async function expireCarts() {
  await pool.query("DELETE FROM carts WHERE created < now() - interval '1 day'");
}

async function start() {
  const workers = [
    new Worker("receipts", sendReceipt, { ...queueOptions, concurrency: 5 }),
    new Worker("maintenance", expireCarts, queueOptions),
  ];
  for (const worker of workers) {
    worker.on("completed", ({ name, id }) => printTruth({ job: name, id, ok: true }));
    worker.on("failed", ({ name, id }) => printTruth({ job: name, id, ok: false }));
  }
  const maintenance = new Queue("maintenance", queueOptions);
  const limit = Number(process.env.CRON_RUNS);
  if (limit > 0) await maintenance.upsertJobScheduler("expire carts", { pattern: "*/3 * * * * *", limit });
  process.once("SIGTERM", async () => {
    await Promise.all([...workers, maintenance].map((each) => each.close()));
    await pool.end();
  });
  console.log("ready");
}

start();
