import { CoveragePage } from "@/components/coverage/coverage";
import { StorageView } from "@/components/storage/storage";
import { coverage } from "@/lib/queries/coverage";
import { storageOf } from "@/lib/retention/storage";
import { pageOf } from "../page-of";

export const metadata = { title: "Coverage" };

export default pageOf(async ({ view, now, ...desk }) => (
  <>
    <CoveragePage window={view.window} coverage={await coverage(desk.store, desk.config, view.selection)} />
    <StorageView storage={await storageOf(desk.store, now)} />
  </>
));
