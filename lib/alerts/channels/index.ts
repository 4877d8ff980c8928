import type { AlertChannel } from "../../config/alerts";
import { alertmanager } from "./alertmanager";
import type { ChannelFormat } from "./format";
import { pagerduty } from "./pagerduty";
import { slack } from "./slack";
import { webhook } from "./webhook";
import { wecom } from "./wecom";

export const CHANNELS: { [Type in AlertChannel["type"]]: ChannelFormat<Type> } = {
  webhook,
  slack,
  pagerduty,
  wecom,
  alertmanager,
};
