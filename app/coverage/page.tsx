import { CoveragePage } from "@/components/coverage/coverage";
import { ForwardingView } from "@/components/forwarding/forwarding";
import { StorageView } from "@/components/storage/storage";
import { queryForwarding } from "@/lib/forwarding/status";
import { selectArrived } from "@/lib/queries/core/selection";
import { queryCoverage } from "@/lib/queries/coverage/coverage";
import { findSuspects } from "@/lib/queries/coverage/suspects";
import { queryStorage } from "@/lib/retention/storage";
import { definePage } from "../define-page";

export const metadata = { title: "Coverage" };

export default definePage(async ({ view, now, ...app }) => (
  <>
    <CoveragePage
      window={view.window}
      coverage={await queryCoverage(app.store, app.config, selectArrived(view.selection))}
      suspects={await findSuspects(app, selectArrived(view.selection))}
    />
    <ForwardingView forwarding={await queryForwarding(app.store, app.config, now)} now={now} />
    <StorageView storage={await queryStorage(app.store, now)} />
  </>
));
