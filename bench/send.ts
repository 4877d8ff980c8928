import { once } from "node:events";
import { Agent, type IncomingMessage, request } from "node:http";
import { setTimeout } from "node:timers/promises";

const CONNECTIONS = 4;
const AFTER_REFUSAL_MS = 100;

/** Sends every request, each until it is acknowledged. */
export async function sendAll(url: string, requests: Buffer[]): Promise<void> {
  const agent = new Agent({ keepAlive: true });
  const post = async (body: Buffer): Promise<number | undefined> => {
    const sent = request(url, { method: "POST", agent, headers: { "content-type": "application/x-protobuf" } }).end(
      body,
    );
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    await once(response.resume(), "end");
    return response.statusCode;
  };
  const queue = requests.values();
  const sender = async (): Promise<void> => {
    for (const body of queue) {
      for (let status = await post(body); status !== 200; status = await post(body)) {
        if (status !== 503 && status !== 429) throw new Error(`${url} answered ${status}`);
        await setTimeout(AFTER_REFUSAL_MS);
      }
    }
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, sender));
  agent.destroy();
}
