import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { Child, LIMITS } from "../../collector/query-process/child";
import { toProtobuf } from "../support/ledger";
import { Product } from "../support/product";
import { charge, checkout, trace } from "../support/spans";

const onLinux = test.runIf(process.platform === "linux");

const findChildPid = (pid) =>
  Number(readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ").at(-1));
const buildOrder = (id) => toProtobuf(trace(checkout([0, 20], { "operation.id": id }, [charge([1, 19], 200)])));

async function startProduct(nodeFlags) {
  const product = await new Product(nodeFlags).start();
  onTestFinished(() => product.stop());
  return product;
}

onLinux(
  "while the query process is stuck, /alive answers and spans are accepted; if it dies, another takes over",
  async () => {
    const product = await startProduct();
    const queryPid = findChildPid(product.child.pid);
    process.kill(queryPid, "SIGSTOP");
    const summary = fetch(`${product.dashboard}/api/summary`);
    const page = fetch(product.dashboard, { headers: { accept: "text/html" } });
    expect(await (await fetch(`${product.dashboard}/alive`)).text()).toBe("alive\n");
    expect((await product.send(buildOrder("a"))).status).toBe(200);

    process.kill(queryPid, "SIGKILL");
    expect((await summary).status).toBe(503);
    expect((await (await summary).json()).error).toContain("the query process ended (SIGKILL)");
    expect(await (await page).text()).toContain("This page got no answer");
    await product.settled();
    expect((await product.get("/api/summary")).demand).toBe(1);
  },
);

test("a query that fills the heap gets a 503 that says so, and the server carries on", async () => {
  const product = await startProduct(["--max-old-space-size=160"]);
  const refused = await fetch(`${product.dashboard}/api/what-if`, {
    method: "POST",
    body: `[${"{},".repeat(10_000_000)}{}]`,
  });
  expect(refused.status).toBe(503);
  expect((await refused.json()).error).toContain("a query needed more memory than it may have");
  expect((await product.send(buildOrder("a"))).status).toBe(200);
  await product.settled();
  expect((await product.get("/api/summary")).demand).toBe(1);
});

onLinux("the query process does not outlive a server that is killed", async () => {
  const product = await startProduct();
  const queryPid = findChildPid(product.child.pid);
  product.child.kill("SIGKILL");
  await once(product.child, "close");
  const isRunning = () =>
    existsSync(`/proc/${queryPid}`) && !/\) Z /.test(readFileSync(`/proc/${queryPid}/stat`, "utf8"));
  await vi.waitFor(() => expect(isRunning()).toBe(false), 10_000);
});

onLinux("a query process is killed when it stops answering, or holds too much outside its heap", async () => {
  const stuck = new Child({ ...LIMITS, seconds: 2 }, []);
  process.kill(findChildPid(process.pid), "SIGSTOP");
  expect(await stuck.ended).toBe("a query took more than 2 seconds");
  expect(await new Child({ ...LIMITS, residentBytes: 1 }, []).ended).toBe(
    "a query needed more memory than it may have",
  );
});

test("the query process's own port answers nobody but the server", async () => {
  const child = new Child(LIMITS, []);
  onTestFinished(() => child.kill("the test is over"));
  const { port } = await child.next("listening");
  expect((await fetch(`http://127.0.0.1:${port}/api/summary`)).status).toBe(403);
});
