import { ResubmitsPage } from "@/components/resubmits/resubmits";
import { definePage } from "../define-page";

export const metadata = { title: "Likely resubmits" };

export default definePage(async ({ view: { window } }) => <ResubmitsPage window={window} />);
