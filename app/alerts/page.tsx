import { AlertsPage } from "@/components/alerts/alerts";
import { given } from "@/lib/queries/question";
import { REQUESTS } from "@/lib/requests";
import { pageOf } from "../page-of";

export const metadata = { title: "Alerts" };

export default pageOf(async ({ parameters, now, ...desk }) => (
  <AlertsPage board={await REQUESTS.alerts.answer(desk, given(parameters), now)} now={now} />
));
