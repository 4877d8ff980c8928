import { requested } from "../../requested";
import { streamResponse } from "../../stream";

export const GET = requested("export", ({ format, chunks }) =>
  streamResponse(chunks, {
    "content-type": `text/${format}; charset=utf-8`,
    "content-disposition": `attachment; filename="dead-letters.${format === "csv" ? "csv" : "md"}"`,
  }),
);
