import { defineRequestRoute } from "../define-request-route";

const FILE_TYPES = {
  text: ["txt", "text/plain"],
  markdown: ["md", "text/markdown"],
  html: ["html", "text/html"],
  json: ["json", "application/json"],
};

export const GET = defineRequestRoute("report", ({ format, chunks }) => {
  const [extension, type] = FILE_TYPES[format];
  return new Response(chunks.join(""), {
    headers: {
      "content-type": `${type}; charset=utf-8`,
      "content-disposition": `attachment; filename="goodput-report.${extension}"`,
      "cache-control": "no-store",
    },
  });
});
