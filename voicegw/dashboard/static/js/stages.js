// Three ways to draw a set of stage times: a strip, a legend and a waterfall.

import { element, lengthOf } from "./dom.js";
import { STAGES, duration } from "./format.js";

/** [stage, ms] for each stage that took time, in the turn's order. */
export const usedStages = (stagesMs) =>
  Object.keys(STAGES).filter((stage) => stagesMs[stage]).map((stage) => [stage, stagesMs[stage]]);

export const sumOf = (stagesMs) => Object.values(stagesMs).reduce((sum, ms) => sum + ms, 0);

export const segments = (stagesMs) =>
  usedStages(stagesMs).map(([stage, ms]) =>
    element(`span.${stage}`, { "--size": ms * 100, title: `${STAGES[stage]}: ${duration(ms)}` }),
  );

export const strip = (stagesMs, width = "100%") =>
  element("span.strip", { "--at": width, "aria-hidden": true }, segments(stagesMs));

/** Leaves out slivers, which the eye cannot find in a strip anyway. */
export function legend(stagesMs, describe = duration) {
  const entry = ([stage, ms]) => element("li", element(`span.swatch.${stage}`), STAGES[stage], element("b", describe(ms)));
  const visible = usedStages(stagesMs).filter(([, ms]) => ms >= sumOf(stagesMs) / 200);
  return element("ul.legend", visible.map(entry));
}

export function waterfall(stagesMs) {
  const totalMs = sumOf(stagesMs);
  let elapsedMs = 0;
  const step = ([stage, ms]) => {
    const bar = element(`span.bar.${stage}`, { "--from": lengthOf(elapsedMs, totalMs), "--at": lengthOf(ms, totalMs) });
    elapsedMs += ms;
    // Logs and alerts use the short name, so it shows where the long one hides it.
    const name = element("span", STAGES[stage], ["stt", "llm", "tts"].includes(stage) && element("small", stage));
    return element("li", name, bar, element("span", duration(ms)));
  };
  return element("ol.waterfall", usedStages(stagesMs).map(step));
}
