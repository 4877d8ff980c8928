import type { Channel } from "../../config/alerts";
import { alertmanager } from "./alertmanager";
import type { Format } from "./format";
import { pagerduty } from "./pagerduty";
import { slack } from "./slack";
import { webhook } from "./webhook";
import { wecom } from "./wecom";

export const CHANNELS: { [Type in Channel["type"]]: Format<Type> } = { webhook, slack, pagerduty, wecom, alertmanager };
