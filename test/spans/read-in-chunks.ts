import { readTraceFile } from "../../lib/spans/files/read";
import { runIntake } from "../support/intake";
import { Random } from "../support/random";

/** Feeds the content in chunks of random sizes, so that every kind of token gets split between chunks. */
export async function read(content, seed = 0) {
  const random = new Random(seed);
  async function* chunks() {
    for (let rest = Buffer.from(content); rest.length; ) {
      const size = 1 + random.below(random.pick([3, 300]));
      yield rest.subarray(0, size);
      rest = rest.subarray(size);
    }
  }
  const [requests, problems] = [[], []];
  for await (const { request, place, problem } of readTraceFile(chunks()))
    request ? requests.push(request) : problems.push(`${place}: ${problem}`);
  const request = Buffer.concat(requests);
  const { spans } = runIntake(request);
  return { request, problems, spans, count: spans.length };
}
