// The requests that a healthy shop gets.

import type { Run } from "../harness/run";
import type { Route } from "./scenarios/traffic";
import { makeRequest } from "./services";

export const listEverydayRoutes = (shop: string): Route[] => [
  (id) => makeRequest(shop, "POST /checkout", id),
  (id) => makeRequest(shop, "GET /products/:id", id % 4 ? id % 4 : 404),
  (id) => ({ ...makeRequest(shop, "GET /basket"), headers: id % 4 ? { authorization: "Bearer lab" } : undefined }),
  (id) => makeRequest(shop, "GET /prices/:id", id),
  (id) => makeRequest(shop, "GET /exports/:id", id),
  (id) => makeRequest(shop, "POST /reviews", id),
  (id) => makeRequest(shop, "POST /reservations", id % 200),
];

export function startProbes(run: Run, shop: string): void {
  run.repeatInBackground(makeRequest(shop, "GET /actuator/health"), 1000, 30_000);
  run.repeatInBackground(makeRequest(shop, "GET /actuator/prometheus"), 3000, 30_000);
  run.repeatInBackground(makeRequest(shop, "GET /events"), 100, 30_000);
}
