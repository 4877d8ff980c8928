import { requested } from "../requested";

const FILES = {
  text: ["txt", "text/plain"],
  markdown: ["md", "text/markdown"],
  html: ["html", "text/html"],
  json: ["json", "application/json"],
};

export const GET = requested("report", ({ format, chunks }) => {
  const [extension, type] = FILES[format];
  return new Response(chunks.join(""), {
    headers: {
      "content-type": `${type}; charset=utf-8`,
      "content-disposition": `attachment; filename="goodput-report.${extension}"`,
      "cache-control": "no-store",
    },
  });
});
