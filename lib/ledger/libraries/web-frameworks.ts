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
    // These servers end their span only when the handler returns.
    {
      kind: "server",
      scope:
        /^(?:io\.opentelemetry\.tomcat-|org\.springframework\.boot$|fastapi$|opentelemetry\.instrumentation\.(?:fastapi|flask)$)/,
      means: { endsAtHangUp: false },
    },
    { values: { "asgi.event.type": /^http\.response\.body$/ }, means: { sendsChunk: true } },
  ],
};
