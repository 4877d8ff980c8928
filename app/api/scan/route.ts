import { PARAMETERS, parse } from "@/lib/queries/core/parameters";
import { scan } from "@/lib/queries/operations/scan";
import { answer } from "../answer";
import { streamResponse } from "../stream";

export const GET = answer(async ({ store, selection, parameters, now }) => {
  const { q } = parse(PARAMETERS.search, parameters);
  async function* lines(): AsyncGenerator<string> {
    for await (const progress of scan(store, selection, q, now)) yield `${JSON.stringify(progress)}\n`;
  }
  return streamResponse(lines(), { "content-type": "application/x-ndjson" });
});
