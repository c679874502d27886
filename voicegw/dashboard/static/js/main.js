// Wires the page's controls, and keeps its figures fresh.

import { LockedError, call, takeToken } from "./api.js";
import { byId } from "./dom.js";
import { showOverview } from "./overview.js";
import { showReplies } from "./replies.js";
import { setUpTrial } from "./trial.js";

const PERIODS = {
  hour: { name: "the last hour", bucket_s: 60, buckets: 60 },
  day: { name: "the last day", bucket_s: 1800, buckets: 48 },
  week: { name: "the last week", bucket_s: 14400, buckets: 42 },
  month: { name: "the last month", bucket_s: 86400, buckets: 30 },
  quarter: { name: "the last 90 days", bucket_s: 259200, buckets: 30 },
};
const REFRESH_MS = 5000;
const REST_PER_WORK = 20; // a large database is asked less often, so watching it costs the bot little

const chosen = (name) => document.querySelector(`[name=${name}]:checked`).value;
let page = 0;
let latestRefresh = 0;
let timer;

/** Buckets start on the local clock's round times, so a column keeps its meaning from one refresh to the next. */
function currentPeriod() {
  const period = PERIODS[chosen("period")];
  const offsetS = -60 * new Date().getTimezoneOffset();
  const end = (Math.floor((Date.now() / 1000 + offsetS) / period.bucket_s) + 1) * period.bucket_s - offsetS;
  return { ...period, since: end - period.buckets * period.bucket_s };
}

async function refresh() {
  clearTimeout(timer);
  const thisRefresh = ++latestRefresh;
  const startedMs = performance.now();
  const period = currentPeriod();
  const { since, bucket_s, buckets } = period;
  let failure = null;
  try {
    const [overview, replies] = await Promise.all([
      call("overview", { query: { since, bucket_s, buckets } }),
      call("replies", { query: { since, listing: chosen("listing"), page } }),
    ]);
    if (thisRefresh !== latestRefresh) return;
    showOverview(overview, period);
    showReplies(replies);
  } catch (error) {
    if (thisRefresh !== latestRefresh) return;
    failure = error;
  }
  showState(failure);
  if (failure instanceof LockedError) return;
  const restMs = Math.max(REFRESH_MS, REST_PER_WORK * (performance.now() - startedMs));
  timer = setTimeout(() => document.hidden || refresh(), restMs);
}

function showState(failure) {
  const isLocked = failure instanceof LockedError;
  byId("locked").hidden = !isLocked;
  byId("dashboard").hidden = byId("period").hidden = isLocked;
  byId("health-pill").hidden ||= Boolean(failure);
  byId("offline").hidden = !failure || isLocked;
  byId("offline").textContent = failure?.message ?? "";
}

function turnTo(number) {
  page = number;
  refresh();
}

function setUpTheme() {
  const root = document.documentElement.dataset;
  root.theme = localStorage.getItem("theme") ?? "system";
  byId("theme").addEventListener("click", () => {
    // Switching back to what the system uses follows the system again.
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    const opposite = system === "dark" ? "light" : "dark";
    root.theme = root.theme === opposite ? "system" : opposite;
    localStorage.setItem("theme", root.theme);
  });
}

for (const id of ["period", "listing"]) byId(id).addEventListener("change", () => turnTo(0));
for (const [id, step] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => byId(id).ariaDisabled === "true" || turnTo(Math.max(0, page + step)));
}
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("hashchange", () => takeToken() && refresh());
setUpTheme();
setUpTrial(refresh);
takeToken();
refresh();
