// A column chart over a period. A pointer or the arrow keys choose a column, and a line below describes it.

import { element, lengthOf } from "./dom.js";
import { clock, day, dayAndClock } from "./format.js";

const DAY_S = 86400;

/** The smallest round number at or above `value` whose half is round too. */
export function roundTop(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].find((step) => power * step >= value);
}

/**
 * `buckets` has an entry for each column, null where nothing happened. `draw` gives a bucket's marks,
 * and `describe` its line, after its time. `resting` is the line while no column is chosen.
 */
export function columnChart({ name, period, buckets, top, label, draw, describe, resting }) {
  const startOf = (index) => period.since + index * period.bucket_s;
  const readout = element("div.readout", { "aria-live": "polite" }, resting);
  const columns = buckets.map((bucket) => element("div.column", bucket && draw(bucket)));
  const rules = [top / 2, top].map((at) => element("div.rule", { "--at": lengthOf(at, top) }, element("span", label(at))));
  const attributes = { tabindex: 0, role: "group", "aria-label": `${name}. The arrow keys read it.`, "data-key": name };
  const plot = element("div.plot", attributes, rules, columns);
  const filled = [...buckets.keys()].filter((index) => buckets[index]);
  let chosen = null;

  function choose(index) {
    columns[chosen]?.classList.remove("chosen");
    chosen = index;
    columns[chosen]?.classList.add("chosen");
    if (chosen === null) return readout.replaceChildren(resting);
    const when = element("b", span(startOf(index), period.bucket_s));
    readout.replaceChildren(when, " · ", ...(buckets[index] ? describe(buckets[index]) : ["Nothing here"]));
  }

  columns.forEach((column, index) => column.addEventListener("pointerenter", () => choose(index)));
  plot.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && choose(null));
  plot.addEventListener("focus", () => choose(chosen ?? filled.at(-1)));
  plot.addEventListener("blur", () => choose(null));
  plot.addEventListener("keydown", (event) => {
    const targets = {
      ArrowLeft: filled.findLast((index) => index < (chosen ?? Infinity)),
      ArrowRight: filled.find((index) => index > chosen),
      Home: filled[0],
      End: filled.at(-1),
    };
    if (!(event.key in targets)) return;
    event.preventDefault();
    choose(targets[event.key] ?? chosen);
  });

  const tick = period.bucket_s * buckets.length > DAY_S ? day : clock;
  const ticks = [0, buckets.length / 2].map((index) => element("span", tick(startOf(index))));
  return [plot, element("div.axis", { "aria-hidden": true }, ticks, element("span", "Now")), readout];
}

function span(start, lengthS) {
  if (lengthS < DAY_S) return `${dayAndClock(start)}–${clock(start + lengthS)}`;
  return lengthS === DAY_S ? day(start) : `${day(start)}–${day(start + lengthS - 1)}`;
}
