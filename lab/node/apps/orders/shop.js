const { Queue } = require("bullmq");
const express = require("express");
const { queueOptions } = require("../queue");

const queue = new Queue("orders", queueOptions).on("error", console.error);

express()
  .post("/orders", express.json(), async ({ body }, response) => {
    // ioredis repeats a command after a lost connection, and the id keeps that from adding the job twice.
    await queue.add("book", body, { jobId: `order-${body.id}`, attempts: 2 });
    response.sendStatus(202);
  })
  .listen(Number(process.env.PORT), "127.0.0.1", () => console.log("ready"));
