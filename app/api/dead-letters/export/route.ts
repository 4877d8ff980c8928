import { defineRequestRoute } from "../../define-request-route";
import { streamResponse } from "../../stream";

export const GET = defineRequestRoute("export", ({ format, name, chunks }) =>
  streamResponse(chunks, {
    "content-type": `text/${format}; charset=utf-8`,
    "content-disposition": `attachment; filename="${name}"`,
  }),
);
