// The list of replies. Each row opens into its waterfall.

import { byId, element, emptyState, lengthOf, pairs, show } from "./dom.js";
import { capitalised, chatName, count, duration, moment, outcomeName } from "./format.js";
import { strip, waterfall } from "./stages.js";

// What the reader opened or closed, so that a refresh leaves it so. Until then the first row is open.
const isOpenByKey = new Map();

export function showReplies({ replies, skipped, has_more: hasMore }) {
  show(byId("replies"), replies, list);
  byId("pages").hidden = !skipped && !hasMore;
  byId("page-range").textContent = `${count(skipped + 1)}–${count(skipped + replies.length)}`;
  byId("previous").ariaDisabled = !skipped;
  byId("next").ariaDisabled = !hasMore;
}

function list(replies) {
  if (!replies.length) return emptyState("None in this period", "Each reply gets a waterfall of its stages. No message text is shown.");
  const longestMs = Math.max(...replies.map((reply) => reply.total_ms));
  return replies.map((reply, index) => row(reply, longestMs, index === 0));
}

function row(reply, longestMs, isFirst) {
  const key = `${reply.chat}@${reply.received_at}`;
  const isOk = reply.outcome === "ok";
  const summary = element(
    "summary",
    { "data-key": key },
    element("time", moment(reply.received_at)),
    element(isOk ? "span.what" : "span.what.bad", isOk ? chatName(reply.chat) : outcomeName(reply.outcome)),
    strip(reply.stages_ms, lengthOf(reply.total_ms, longestMs)),
    element("span.total", duration(reply.total_ms)),
  );
  const details = element("details.reply", summary, element("div", waterfall(reply.stages_ms), facts(reply)));
  details.open = isOpenByKey.get(key) ?? isFirst;
  summary.addEventListener("click", () => isOpenByKey.set(key, !details.open));
  return details;
}

function facts(reply) {
  const tokens = `${count(reply.prompt_tokens)} in, ${count(reply.cached_tokens)} cached, ${count(reply.completion_tokens)} out`;
  return pairs("facts", [
    ["Chat", reply.chat],
    ["Outcome", reply.outcome !== "ok" && outcomeName(reply.outcome)],
    ["Route", reply.route && capitalised(reply.route)],
    ["Heard by", reply.stt_provider],
    ["Model", reply.model],
    ["Voice", reply.tts_version],
    ["Tokens", reply.prompt_tokens && tokens],
  ]);
}
