import { type ReactNode, Suspense } from "react";
import { ComparePage } from "@/components/compare/compare";
import { CulpritList } from "@/components/compare/culprits";
import { breakdown } from "@/lib/queries/breakdown";
import { type Bounded, compare } from "@/lib/queries/compare";
import { culprits } from "@/lib/queries/culprits";
import { selectionOf } from "@/lib/queries/question";
import type { Runtime } from "@/lib/runtime";
import { pageOf } from "../page-of";

export const metadata = { title: "Compare" };

async function Culprits({
  store,
  rules,
  a,
  b,
  now,
}: Pick<Runtime, "store" | "rules"> & { a: Bounded; b: Bounded; now: number }): Promise<ReactNode> {
  return <CulpritList {...(await culprits(store, rules, b, a, now))} />;
}

export default pageOf(async ({ store, rules, config, view: { window, selection }, parameters, now }) => {
  const { from, to } = window;
  const { values } = await breakdown(store, { ...selection, policy: undefined, layer: undefined }, "policy");
  const policies = values.flatMap(({ value }) => value ?? []);
  const byPolicy = parameters.get("by") === "policy";
  const base = selectionOf(
    new URLSearchParams({ from: parameters.get("baseFrom") ?? "", to: parameters.get("baseTo") ?? "" }),
    now,
  );
  const baseTo = base.to ?? from;
  const a = byPolicy
    ? { ...selection, from, to, policy: parameters.get("a") ?? policies[0] }
    : { ...selection, from: base.from ?? baseTo - (to - from), to: baseTo };
  const b = {
    ...selection,
    from,
    to,
    ...(byPolicy && { policy: parameters.get("b") ?? policies.find((policy) => policy !== a.policy) }),
  };

  return (
    <ComparePage window={window} policies={policies} comparison={await compare(store, a, b)} unit={config.cost.unit}>
      <Suspense key={String(parameters)} fallback={<p className="text-muted">Reading a sample of spans…</p>}>
        <Culprits store={store} rules={rules} a={a} b={b} now={now} />
      </Suspense>
    </ComparePage>
  );
});
