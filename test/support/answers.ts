/** Returns a server's answers about all its data, except answers that depend on the clock. */
export async function collectAnswers(product, window = "") {
  await product.settled();
  const paths = [
    "summary",
    "series?step=10000",
    "layers",
    "breakdown?by=tenant",
    "operations?limit=500&sort=attempts",
    "operations?limit=500&outcome=uncertain,failed",
    "findings",
    "dead-letters?queue=orders.dlq",
  ];
  return {
    spans: (await product.get("/api/health")).spans,
    ...Object.fromEntries(
      await Promise.all(
        paths.map(async (path) => [path, await product.get(`/api/${path}${path.includes("?") ? "&" : "?"}${window}`)]),
      ),
    ),
  };
}
