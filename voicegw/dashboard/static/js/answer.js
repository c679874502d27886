// Draws the assistant's answer: its text, its voice, each sentence's route and the turn's waterfall.

import { element } from "./dom.js";
import { capitalised, duration } from "./format.js";
import { strip, waterfall } from "./stages.js";

const languageNames = new Intl.DisplayNames("en", { type: "language" });

export const languageName = (code) => (/^[a-z]{2,3}$/.test(code) ? languageNames.of(code) : code);

export function answerBubble({ reply, confirmations, pieces, ogg_base64: ogg, speech_error: speechError, timings }) {
  return element(
    "div.answer",
    element("p", { dir: "auto" }, reply),
    confirmations.map((line) => element("p.note", line)),
    ogg && player(ogg),
    speechError && element("p.bad", `No voice: ${speechError}`),
    pieces.length && element("ol.pieces", { "aria-label": "Each sentence's route" }, pieces.map(piece)),
    element("details", element("summary", strip(timings.stages_ms), duration(timings.total_ms)), waterfall(timings.stages_ms)),
  );
}

function piece({ text, source, route, language }) {
  return element(
    `li.${route}`,
    element("small", element("b", capitalised(route)), ` · ${languageName(language)} voice`),
    source !== text && element("p.source", { dir: "auto" }, source),
    element("p", { lang: language, dir: "auto" }, text),
  );
}

function player(oggBase64) {
  const bytes = Uint8Array.from(atob(oggBase64), (character) => character.charCodeAt(0));
  const src = URL.createObjectURL(new Blob([bytes], { type: "audio/ogg" }));
  return element("audio", { src, controls: "", autoplay: "", "aria-label": "The spoken answer" });
}
