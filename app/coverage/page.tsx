import { CoveragePage } from "@/components/coverage/coverage";
import { coverage } from "@/lib/queries/coverage";
import { pageOf } from "../page-of";

export const metadata = { title: "Coverage" };

export default pageOf(async ({ store, config, view }) => (
  <CoveragePage window={view.window} coverage={await coverage(store, config, view.selection)} />
));
