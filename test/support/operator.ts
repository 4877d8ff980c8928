// Works with the dead letters of a running Goodput as a person would, through the command line and the API.
import { expect, onTestFinished, vi } from "vitest";
import { Product, run } from "./product";

export const eventually = (check, interval = 100) => vi.waitFor(check, { timeout: 30_000, interval });

export class Operator {
  product = new Product();

  static async start(config) {
    const operator = Object.assign(new Operator(), { config });
    await operator.product.start(config);
    onTestFinished(() => operator.product.stop());
    return operator;
  }

  async restart(signal) {
    await this.product.kill(signal);
    await this.product.start(this.config);
  }

  /** Runs `goodput dlq`, and returns everything that it printed. */
  async dlq(...args) {
    const { stdout, stderr } = await run(["dlq", ...args, "--data", this.product.data]);
    return stdout + stderr;
  }

  async post(path, body) {
    const response = await fetch(this.product.dashboard + path, {
      method: "POST",
      body: JSON.stringify({ actor: "ana", ...body }),
    });
    const answer = await response.json();
    expect(answer.error).toBeUndefined();
    return answer;
  }

  summary() {
    return this.product.get("/api/dead-letters/summary");
  }

  async list() {
    return (await this.product.get("/api/dead-letters?limit=10000")).deadLetters;
  }

  seesReplay(id, expected) {
    return eventually(async () => expect(await this.product.get(`/api/replays/${id}`)).toMatchObject(expected));
  }

  sees(expected) {
    return eventually(async () => expect(await this.summary()).toMatchObject(expected));
  }
}

/** The arguments that plan a replay of everything, without waiting for the ledger. */
export const UNWATCHED = ["plan", "--all", "--override", "a test", "--unwatched"];

/** Starts Goodput with one source, which it polls often and may replay. */
export const watchSource = (source: object): Promise<Operator> =>
  Operator.start({ deadLetters: { sources: [{ pollSeconds: 0.3, replay: true, ...source }] } });
