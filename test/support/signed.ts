import { onTestFinished } from "vitest";
import { Product, run } from "./product";

/** Starts a server that listens on every address, and returns it with the credentials that it printed. */
export async function startSecured(config, ...flags) {
  const product = new Product();
  onTestFinished(() => product.stop());
  const start = () => product.start(config, ["serve", "--data", product.data, "--host", "0.0.0.0", ...flags]);
  await start();
  const findPrinted = (name) => new RegExp(`  ${name} +(\\S+)`).exec(product.log)?.[1];
  const command = async (...args) => (await run([...args, "--data", product.data])).stdout.trim();
  const signIn = (name, password, next = "/") =>
    fetch(`${product.dashboard}/auth/sign-in?${new URLSearchParams({ next })}`, {
      method: "POST",
      body: new URLSearchParams({ name, password }),
      redirect: "manual",
    });
  const openSession = async (...credentials) => ({
    cookie: (await signIn(...credentials)).headers.get("set-cookie").split(";")[0],
  });
  return {
    product,
    start,
    command,
    signIn,
    openSession,
    password: findPrinted("Password"),
    ingest: findPrinted("Ingest token"),
  };
}

export const bearer = (token) => ({ authorization: `Bearer ${token}` });
