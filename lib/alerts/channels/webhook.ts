import type { ChannelFormat } from "./format";

export const webhook: ChannelFormat<"webhook"> = {
  takesDigest: true,
  buildBody({ id, event, at, link, alerts, incident: { id: incident, severity, title, action, startedAt, endedAt } }) {
    return { id, event, at, incident, severity, title, action, startedAt, endedAt, link, alerts };
  },
};
