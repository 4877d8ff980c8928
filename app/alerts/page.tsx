import { AlertsPage } from "@/components/alerts/alerts";
import { dropBlankParameters } from "@/lib/queries/core/parameters";
import { REQUESTS } from "@/lib/requests";
import { definePage } from "../define-page";

export const metadata = { title: "Alerts" };

export default definePage(async ({ parameters, now, ...app }) => (
  <AlertsPage overview={await REQUESTS.alerts.answer(app, dropBlankParameters(parameters), now)} now={now} />
));
