import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { nothingImported } from "@/lib/queries/imported";
import { PARAMETERS, parse } from "@/lib/queries/question";
import type { Imported } from "@/lib/runtime";
import type { Asked } from "./answer";

export async function importBody(
  { request: { body }, parameters, importFile }: Asked,
  posted = false,
): Promise<Imported> {
  if (!body) return nothingImported([{ line: 0, cause: "the body is empty" }]);
  return importFile(Readable.fromWeb(body as ReadableStream), { ...parse(PARAMETERS.import, parameters), posted });
}
