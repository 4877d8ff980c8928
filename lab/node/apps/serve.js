/**
 * Listens until SIGTERM. The OpenTelemetry SDK handles that signal without ending the process, so the process ends only
 * when everything is closed.
 * @param {import("express").Express} app
 * @param {() => unknown} [close] Closes the service's own timers and connections.
 */
exports.serve = (app, close) => {
  const server = app.listen(Number(process.env.PORT), "127.0.0.1");
  process.once("SIGTERM", () => {
    server.close(close);
    server.closeAllConnections();
  });
};
