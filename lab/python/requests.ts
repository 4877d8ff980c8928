// What users ask of the shop.

import type { UserRequest } from "../harness/users";

/** Makes a request to the service at `origin`. The id is of a product or an order. */
export type MakeRequest = (origin: string, id: number) => UserRequest;

const get =
  (route: string): MakeRequest =>
  (origin, id) => ({ name: `GET ${route}`, url: origin + route.replace(":id", String(id)) });

const post =
  (route: string, makeBody: (id: number) => object = () => ({})): MakeRequest =>
  (origin, id) => ({ ...get(route)(origin, id), name: `POST ${route}`, body: makeBody(id) });

const PRODUCTS = 1000;

const forExistingProduct =
  (makeRequest: MakeRequest): MakeRequest =>
  (origin, id) =>
    makeRequest(origin, id % PRODUCTS);

export const getProduct = forExistingProduct(get("/products/:id"));
export const getPopularProduct: MakeRequest = (origin, id) => getProduct(origin, id % 3);
export const getMissingProduct: MakeRequest = (origin, id) => get("/products/:id")(origin, 5000 + id);
export const getStock = forExistingProduct(get("/products/:id/stock"));
export const getTax = get("/products/:id/tax");
export const recordView = post("/products/:id/views");
export const signUp = post("/customers", (id) => ({ email: `customer-${id}@example.com` }));
export const signUpAgain = post("/customers", () => ({ email: "taken@example.com" }));
export const listOrdersSignedOut = get("/orders");
export const listOrders: MakeRequest = (origin, id) => ({
  ...listOrdersSignedOut(origin, id),
  headers: { authorization: "Bearer lab" },
});
export const placeOrder = post("/orders", (id) => ({ id, product_id: id % 10 }));
export const placeExistingOrder: MakeRequest = (origin) => placeOrder(origin, 9000);
export const placeOrderWithReceipt = post("/orders", (id) => ({ id, product_id: id % 10, email: "buyer@example.com" }));
export const refundOrder = post("/orders/:id/refund");
export const getInvoice = get("/orders/:id/invoice");
export const askQuestion = post("/orders/:id/questions");
export const getSummary = get("/orders/:id/summary");

/** Users take the kinds of request in turn. Ids start at 1, because 0 is not a usable `operation.id`. */
export const mixRequests =
  (origin: string, kinds: MakeRequest[]) =>
  (index: number): UserRequest =>
    (kinds[index % kinds.length] as MakeRequest)(origin, index + 1);

export const EVERYDAY_REQUESTS = [
  getPopularProduct,
  placeOrderWithReceipt,
  getStock,
  listOrders,
  getProduct,
  getMissingProduct,
  getInvoice,
  listOrdersSignedOut,
  recordView,
  getTax,
  placeOrderWithReceipt,
];
