import type { Scenario } from "../../harness/run";
import type { UserRequest } from "../../harness/users";
import { Deployment } from "../deployment";
import { type MakeRequest, mixRequests } from "../requests";

/** The catalog cannot read product 13, has no rating for product 7, and cannot save a review of product 5. */
const PRODUCTS = [1, 7, 2, 5, 3, 13, 4];
const chooseProduct = (turn: number): number => PRODUCTS[turn % PRODUCTS.length] as number;

const HEADERS = { accept: "application/graphql-response+json, application/json" };

/** The user accepts an answer that has the field they asked for, even if a part of that field is missing. */
const buildRequest = (url: string, name: string, field: string, query: string, variables: object): UserRequest => ({
  name,
  url: `${url}/graphql`,
  headers: HEADERS,
  body: { operationName: name.split(" ")[1], query, variables },
  accepts: (_status, body) => Boolean(JSON.parse(body).data?.[field]),
});

const PRODUCT_PAGE = "query ProductPage($id: Int!) { product(id: $id) { name rating } }";
const PLACE_ORDER = "mutation PlaceOrder($id: String!) { placeOrder(id: $id) { id } }";
const RATE = "mutation RateProduct($id: Int!) { addReview(product: $id, stars: 4) { stars } }";
const OLD_PRODUCT_PAGE = "query OldProductPage($id: Int!) { product(id: $id) { title } }";

const CATALOG_MIX: MakeRequest[] = [
  (url, turn) => buildRequest(url, "query ProductPage", "product", PRODUCT_PAGE, { id: chooseProduct(turn) }),
  (url, turn) => buildRequest(url, "mutation PlaceOrder", "placeOrder", PLACE_ORDER, { id: `order-${1000 + turn}` }),
  (url, turn) => buildRequest(url, "mutation RateProduct", "addReview", RATE, { id: chooseProduct(turn) }),
];

/** The schema has no such field. The catalog means to answer 400, so the request counts as answered. */
const askForUnknownField: MakeRequest = (url) => ({
  ...buildRequest(url, "query OldProductPage", "product", OLD_PRODUCT_PAGE, { id: 1 }),
  accepts: (status) => status === 400,
});

const SHOP_MIX: MakeRequest[] = [
  (url, turn) => ({ name: "GET /products/:id/rating", url: `${url}/products/${chooseProduct(turn)}/rating` }),
  (url, turn) => ({
    name: "POST /products/:id/reviews",
    url: `${url}/products/${chooseProduct(turn)}/reviews`,
    body: { stars: 5 },
  }),
];

export const graphqlScenarios: Record<string, Scenario> = {
  graphql: {
    about:
      "Users and the traced shop call a GraphQL service. Some mutations and queries fail inside an HTTP 200, some " +
      "queries lack only a nullable field, and one query is not valid.",
    async play(run) {
      const deployment = await Deployment.create(run);
      const payments = await deployment.startWebService("payments");
      const catalog = await deployment.startWebService("catalog", { PAYMENTS_URLS: payments.url });
      const shop = await deployment.startWebService("shop", { CATALOG_URL: catalog.url });
      await Promise.all([
        run.sendTraffic({ seconds: 10, perSecond: 6, makeRequest: mixRequests(catalog.url, CATALOG_MIX) }),
        run.sendTraffic({ seconds: 10, perSecond: 3, makeRequest: mixRequests(shop.url, SHOP_MIX) }),
        run.sendTraffic({ seconds: 10, perSecond: 0.5, makeRequest: mixRequests(catalog.url, [askForUnknownField]) }),
        deployment.scheduleFault("payments-fail", 4, 7),
      ]);
    },
  },
};
