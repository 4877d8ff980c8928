// The requests that a healthy shop gets.

import type { Run } from "../harness/run";
import { get, type MakeRequest, mix, post } from "./requests";

type Address = { url: string };

export const SIGNED_IN = { authorization: "Bearer lab" };
const PRODUCTS = 1000;
const NO_SUCH_PRODUCT = 5000;

export function startProbes(run: Run, shop: Address, payments: Address): void {
  const probe = { "user-agent": "kube-probe/1.33" };
  run.repeatInBackground(get(shop, "/healthz", probe)(0), 1000);
  run.repeatInBackground(get(shop, "/readyz", probe)(0), 1000);
  run.repeatInBackground(get(payments, "/healthz", probe)(0), 1000);
  run.repeatInBackground(get(shop, "/metrics", { "user-agent": "Prometheus/3.5.0" })(0), 2000);
  run.repeatInBackground(get(shop, "/events", { accept: "text/event-stream" })(0), 100, 3000);
}

export function listEverydayRequests(shop: Address, carts: Address): MakeRequest[] {
  const [product, stock] = [get(shop, "/products/{id}"), get(shop, "/stock/{id}")];
  return [
    (id) => product(id % 5),
    post(shop, "/checkout"),
    (id) => product(id % 2 ? NO_SUCH_PRODUCT : id % PRODUCTS),
    mix(get(shop, "/orders", SIGNED_IN), get(shop, "/orders", SIGNED_IN), get(shop, "/orders")),
    (id) => stock(id % 4 ? id % PRODUCTS : NO_SUCH_PRODUCT),
    get(shop, "/quotes/{id}"),
    mix(post(shop, "/invoices"), post(shop, "/views")),
    mix(get(carts, "/carts/{id}"), post(carts, "/carts"), get(shop, "/favicon.ico")),
  ];
}
