import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { PARAMETERS, parseParameters } from "@/lib/queries/core/parameters";
import { nothingImported } from "@/lib/queries/overview/imported";
import type { Imported } from "@/lib/runtime";
import type { RouteRequest } from "./define-route";

/** Imports the request's body. `posted` means that it holds dead letters that have just failed, not an old export. */
export async function importBody(
  { request: { body }, parameters, importFile }: RouteRequest,
  posted = false,
): Promise<Imported> {
  if (!body) return nothingImported([{ line: 0, cause: "the body is empty" }]);
  return importFile(Readable.fromWeb(body as ReadableStream), {
    ...parseParameters(PARAMETERS.import, parameters),
    posted,
  });
}
