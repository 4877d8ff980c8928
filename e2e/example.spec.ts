import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, measure, test } from "./fixtures";

for (const protocol of ["http/protobuf", "http/json", "grpc"]) {
  test(`the example's retries show up, exported over ${protocol}`, async ({ page, product }) => {
    await page.goto(product.dashboard);
    await expect(page.getByText(`export OTEL_EXPORTER_OTLP_ENDPOINT=${product.otlpHttp}`)).toBeVisible();

    const endpoint = protocol === "grpc" ? product.otlpGrpc : product.otlpHttp;
    const env = {
      PATH: process.env.PATH,
      OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
      OTEL_EXPORTER_OTLP_ENDPOINT: endpoint,
    };
    await promisify(execFile)(process.execPath, ["examples/shop/run.js", "a"], { env });

    const expected = {
      Demand: "10",
      Attempts: "17",
      Admitted: "15",
      "Unique completions": "8",
      "Expired work": "0",
      Uncertain: "0",
    };
    for (const [name, value] of Object.entries(expected)) await expect(measure(page, name)).toHaveText(value);
    await expect(page.getByRole("region", { name: "Uncertain" })).toContainText("+ 1 still in flight");
    await expect(measure(page, "Cost per useful result")).toHaveText(/^\d[\d.]*\sm?s$/);

    await measure(page, "Attempts").click();
    await page.getByRole("link", { name: "order-a-7" }).click();
    await expect(page.locator("[data-attempt]")).toHaveText([/failed.*500/, /rejected.*503/, /succeeded/]);
  });
}
