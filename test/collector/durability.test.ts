import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { unpackBlock } from "../../lib/store/journal/blocks";
import { Connection } from "../../lib/store/sqlite/connection";
import { FREE_PORTS, Product, run } from "../support/product";
import { charge, checkout, toRequest, trace } from "../support/spans";

let product: Product;
beforeEach(async () => {
  product = await new Product().start();
});
afterEach(() => product.stop());

const secretCall = (times, how) =>
  charge(times, how, { "url.full": "http://payments/?token=s3cret", "http.request.header.cookie": ["s3cret"] });

test("acknowledged spans survive kill -9, count once when resent, and match spans that are masked later", async () => {
  const [wrapper, first, retry] = trace(checkout([0, 50], {}, [secretCall([1, 9], 503), secretCall([20, 30], 200)]));
  expect((await product.send(toRequest([wrapper, first]))).status).toBe(200);
  await product.kill("SIGKILL");

  await product.start();
  expect((await product.settled()).spans).toBe(2);
  await product.send(toRequest([first, retry]));
  expect((await product.settled()).spans).toBe(3);
  expect(await product.get("/api/summary")).toMatchObject({ demand: 1, attempts: 2, steps: 1 });
});

test("no credential reaches the disk, and only the owner can read the data files", async () => {
  await product.send(toRequest(trace(secretCall([0, 9], 200))));
  await product.settled();
  const files = readdirSync(product.data).map((name) => join(product.data, name));
  expect(statSync(product.data).mode & 0o777).toBe(0o700);
  for (const file of files)
    expect([file, statSync(file).mode & 0o077, readFileSync(file).includes("s3cret")]).toEqual([file, 0, false]);

  expect(await product.kill()).toBe(0);
  const [[data]] = new Connection(join(product.data, "journal.db")).all("SELECT data FROM Block");
  expect(String(unpackBlock({ data }).sparse)).toMatch(/^(?!.*s3cret).*token=masked-/s);
});

test("a second server on the same directory is refused, and the first carries on", async () => {
  const second = await run(["serve", "--data", product.data, ...FREE_PORTS]);
  expect([second.status, second.stderr]).toEqual([1, expect.stringContaining("another Goodput is using")]);
  expect((await product.settled()).status).toBe("ok");
});

test("data from a later version is refused", async () => {
  await product.kill();
  new Connection(join(product.data, "journal.db")).exec("PRAGMA user_version = 999");
  await expect(product.start()).rejects.toThrow("has format 999");
});
