// The requests that the shop's users send.

import type { UserRequest } from "../harness/users";

/** `turn` counts the rounds of the mix, so each request of one kind has another. */
export type MakeRequest = (url: string, turn: number) => UserRequest;

/** Users send these requests in turn. */
export const mixRequests =
  (url: string, mix: MakeRequest[]) =>
  (index: number): UserRequest =>
    (mix[index % mix.length] as MakeRequest)(url, Math.floor(index / mix.length));

/** One product in seven does not exist. */
export const viewProduct: MakeRequest = (url, turn) => ({
  name: "GET /products/:id",
  url: `${url}/products/${turn % 7 === 6 ? 900 + turn : 1 + (turn % 5)}`,
});

export const checkOut: MakeRequest = (url, turn) => ({
  name: "POST /checkout",
  url: `${url}/checkout`,
  body: { id: `order-${1000 + turn}`, customer: `customer-${turn}`, product: 1 + (turn % 20) },
});

/** One user in five has not signed in. */
export const listOrders: MakeRequest = (url, turn) => ({
  name: "GET /orders",
  url: `${url}/orders`,
  headers: turn % 5 === 4 ? undefined : { "x-customer": "ada" },
});

export const addToCart: MakeRequest = (url, turn) => ({
  name: "POST /cart",
  url: `${url}/cart`,
  body: { product: 1 + (turn % 20) },
});

export const viewInvoice: MakeRequest = (url, turn) => ({
  name: "GET /orders/:id/invoice",
  url: `${url}/orders/order-${1000 + turn}/invoice`,
});

/** One user in twenty mistypes the password. */
export const logIn: MakeRequest = (url, turn) => ({
  name: "POST /login",
  url: `${url}/login`,
  body: { email: "ada@example.com", password: turn % 20 === 7 ? "sesami" : "sesame" },
});

/** Each address is used twice. */
export const signUp: MakeRequest = (url, turn) => ({
  name: "POST /accounts",
  url: `${url}/accounts`,
  body: { email: `customer-${Math.floor(turn / 2)}@example.com`, password: "sesame" },
});

export const EVERYDAY_REQUESTS = [
  viewProduct,
  checkOut,
  listOrders,
  viewProduct,
  addToCart,
  logIn,
  viewProduct,
  viewInvoice,
];
