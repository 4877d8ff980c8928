import type { Library } from "./library";

const HANDLER_KEYS = [
  "http.route",
  "express.type",
  "router.type",
  "koa.type",
  "fastify.type",
  "hapi.type",
  "nestjs.type",
];

export const webFrameworks: Library = {
  name: "Web frameworks",
  spans: [
    ...HANDLER_KEYS.map((key) => ({ has: [key], means: { handlesRequest: true as const } })),
    { name: /^fastapi\.(?:endpoint|dependencies)$/, means: { handlesRequest: true } },
    { scope: /spring-web(?:mvc|flux)/, means: { handlesRequest: true } },
    { values: { "asgi.event.type": /^http\.response\.body$/ }, means: { sendsChunk: true } },
  ],
};
