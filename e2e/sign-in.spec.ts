import { once } from "node:events";
import { createServer } from "node:http";
import { toProtobuf } from "../test/support/ledger";
import { Product } from "../test/support/product";
import { createProvider } from "../test/support/provider";
import { expect, findPageProblems, incident, order, test, WINDOW } from "./fixtures";

test("people sign in through a provider, and get only what their role allows", async ({ page, context }) => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  const oidc = {
    issuer,
    clientId: "goodput",
    clientSecret: "a secret",
    operators: "group:on-call",
    viewers: "*@example.com",
  };
  const product = await new Product().start({ access: { oidc } });
  let who = "";
  server.on(
    "request",
    createProvider(issuer, product.dashboard, () => who),
  );
  const signIn = async (name) => {
    who = name;
    await context.clearCookies();
    await page.goto(`${product.dashboard}/uncertain?${WINDOW}`);
    expect(await findPageProblems(page)).toEqual([]);
    await page.getByRole("link", { name: "Continue with single sign-on" }).click();
  };
  try {
    const authorization = `Bearer ${/Ingest token +(\S+)/.exec(product.log)[1]}`;
    await product.send(toProtobuf([...incident(), order("lost", 70_000, ["TimeoutError"])].flat()), { authorization });
    await signIn("impostor");
    await expect(page.getByRole("alert")).toContainText("impostor is not among the operators or viewers");
    await signIn("vi");
    await expect(page.getByRole("button", { name: "Took effect" })).toBeDisabled();
    await signIn("ana");
    await page.getByRole("button", { name: "Took effect" }).click();
    await expect(page.getByRole("main")).toContainText("ana@example.com");

    await page.goto(`${product.dashboard}/?${WINDOW}`);
    await page.getByRole("button", { name: "Pin" }).click();
    await page.getByRole("dialog").getByRole("button", { name: "Pin" }).click();
    await expect(page.getByRole("dialog")).toBeHidden();
    await page.getByRole("link", { name: "Coverage" }).click();
    await expect(page.getByRole("region", { name: "Storage" })).toContainText("Pinned by ana@example.com");
    await page.getByRole("button", { name: /^Sign out/ }).click();
    await expect(page.getByRole("heading", { name: "Sign in to Goodput" })).toBeVisible();
  } finally {
    await product.stop();
    server.close().closeAllConnections();
  }
});
