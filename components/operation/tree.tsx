"use client";

import { hierarchy, tree } from "d3-hierarchy";
import { type ReactNode, useMemo } from "react";
import { groupBy } from "@/lib/collections";
import { formatCount, formatLayer } from "@/lib/format";
import type { AttemptItem } from "@/lib/queries/operations/attempt-items";
import { OUTCOME_STYLES } from "../outcome";
import { attemptKey } from "./rows";

const RADIUS = 140;
const MAX_DRAWN = 600;
const MAX_RINGS = 8;
/** The index that stands for the operation itself. Every other node is the index of an attempt. */
const ROOT = -1;

interface Dot {
  attempt: AttemptItem;
  x: number;
  y: number;
  link: string;
}

function layOut(attempts: AttemptItem[]): { dots: Dot[]; rings: number[]; depth: number } {
  const children = groupBy(attempts.keys(), (at) => attempts[at]?.parent ?? ROOT);
  // Choose the attempts to draw one ring at a time, so that the drawn part of a large operation is still a tree.
  const rings: number[] = [];
  const drawn = new Set<number>();
  for (let ring = children.get(ROOT) ?? []; ring.length > 0; ring = ring.flatMap((at) => children.get(at) ?? [])) {
    rings.push(ring.length);
    for (const at of ring.slice(0, MAX_DRAWN - drawn.size)) drawn.add(at);
  }
  const root = tree<number>()
    .size([2 * Math.PI, RADIUS])
    .separation((a, b) => (a.parent === b.parent ? 1 : 1.6) / a.depth)(
    hierarchy(ROOT, (at) => children.get(at)?.filter((child) => drawn.has(child))),
  );
  const toPoint = (angle: number, radius: number): [number, number] => [
    Math.round(10 * radius * Math.sin(angle)) / 10,
    Math.round(-10 * radius * Math.cos(angle)) / 10,
  ];
  const dots = root.links().map(({ source, target }): Dot => {
    const [x, y] = toPoint(target.x, target.y);
    const middle = (source.y + target.y) / 2;
    const bend = source.depth ? `C${toPoint(source.x, middle)} ${toPoint(target.x, middle)} ` : "L";
    return {
      attempt: attempts[target.data] as AttemptItem,
      x,
      y,
      link: `M${toPoint(source.x, source.y)}${bend}${x},${y}`,
    };
  });
  return { dots, rings, depth: root.height };
}

/**
 * Draws the operation at the centre. Each ring holds the attempts that the ring inside it caused. Keyboard users reach
 * the same attempts through the timeline.
 */
export function RadialTree({
  attempts,
  onSelect,
}: {
  attempts: AttemptItem[];
  onSelect(key: string): void;
}): ReactNode {
  const { dots, rings, depth } = useMemo(() => layOut(attempts), [attempts]);
  const caption = `1 operation → ${rings.slice(0, MAX_RINGS).map(formatCount).join(" → ")}${rings.length > MAX_RINGS ? " → …" : ""} ${attempts.length === 1 ? "attempt" : "attempts"}`;
  const size = dots.length > 150 ? 2 : dots.length > 50 ? 3.5 : 5.5;
  return (
    <figure className="mx-auto w-full max-w-80 self-start lg:sticky lg:top-4">
      <svg
        role="img"
        aria-label={caption}
        viewBox={`${-RADIUS - 10} ${-RADIUS - 10} ${2 * RADIUS + 20} ${2 * RADIUS + 20}`}
      >
        {rings
          .slice(0, Math.min(depth, MAX_RINGS))
          .map((_, at) => (RADIUS * (at + 1)) / depth)
          .map((radius) => (
            <circle key={radius} r={radius} fill="none" stroke="var(--line)" strokeDasharray="2 4" />
          ))}
        <path d={dots.map(({ link }) => link).join("")} fill="none" stroke="var(--neutral)" strokeOpacity={0.6} />
        <circle r={7} fill="var(--ink)" />
        {dots.map(({ attempt, x, y }) => (
          // biome-ignore lint/a11y/noStaticElementInteractions: a short cut for the pointer; each attempt is a button in the timeline
          <circle
            key={attemptKey(attempt) + attempt.step}
            cx={x}
            cy={y}
            r={size}
            fill={attempt.outcome === "succeeded" ? "var(--page)" : OUTCOME_STYLES[attempt.outcome].color}
            stroke={OUTCOME_STYLES[attempt.outcome].color}
            strokeWidth={size / 2.5}
            className="cursor-pointer"
            onClick={() => onSelect(attemptKey(attempt))}
          >
            <title>{`${formatLayer(attempt)}: ${attempt.outcome}`}</title>
          </circle>
        ))}
      </svg>
      <figcaption className="mt-1 text-center">
        <span className="font-medium">{caption}</span>
        <span className="block text-muted text-xs">
          Hollow ones succeeded.
          {dots.length < attempts.length &&
            ` The first ${formatCount(dots.length)} of ${formatCount(attempts.length)} are drawn.`}
        </span>
      </figcaption>
    </figure>
  );
}
