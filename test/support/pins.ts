/** Pins a window of a `TestApp`, so that retention keeps its spans. Times are epoch milliseconds. Returns the pin. */
export const pinWindow = (app, from, to, actor = "on call") => app.ask("pin", { from, to, actor });

export const unpinWindow = (app, { id }, actor = "on call") => app.ask("unpin", { id, actor });
