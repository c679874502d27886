// The period's summary, its two charts, compressions and provider health.

import { columnChart, roundTop } from "./chart.js";
import { byId, element, emptyState, lengthOf, pairs, show } from "./dom.js";
import { capitalised, chatName, count, counted, duration, moment, outcomeName, percent } from "./format.js";
import { legend, segments, strip, sumOf } from "./stages.js";

const AREAS = { stt: "Hearing", llm: "Model", tts: "Voice", tools: "Tools", compression: "Compression", quota: "Quota", latency: "Speed" };
const STATES = { quota: ["Has room", "Running out"], latency: ["Usual", "Slow"] };
const stateName = (area, problem) => (STATES[area] ?? ["Working", "Failing"])[problem ? 1 : 0];

export function showOverview(overview, period) {
  const { conditions, compressions, buckets, ...totals } = overview;
  show(byId("hero"), { ...totals, periodName: period.name }, hero);
  show(byId("latency"), { buckets, period }, latency);
  show(byId("cache"), { buckets, period, share: totals.summary.cached_share }, cache);
  show(byId("compressions"), compressions, compressionHistory);
  show(byId("conditions"), conditions, health);
  showHealthPill(conditions);
}

function hero({ replies, failed, sampled, summary, mean_stages_ms: stagesMs, periodName }) {
  if (!replies) {
    const hint = "Send the bot a voice note, or say something under “Try it”, and see where each millisecond goes.";
    return [element("h1", `No replies in ${periodName}`), element("p", hint)];
  }
  const median = (figures) => figures && duration(figures.p50_ms);
  const share = (ms) => percent(ms / sumOf(stagesMs));
  return [
    element("h1", "A typical reply took ", element("em", median(summary.total) ?? "no time"), ` in ${periodName}`),
    strip(stagesMs),
    legend(stagesMs, share),
    pairs("figures", [
      ["Replies", count(replies)],
      ["Text sent", median(summary.first_text)],
      ["First voice", median(summary.first_voice)],
      ["95% within", summary.total && duration(summary.total.p95_ms)],
      ["Failed", element(failed ? "span.bad" : "span", count(failed))],
    ]),
    sampled < replies && element("p.note", `Times come from an even sample of ${count(sampled)} replies.`),
  ];
}

function latency({ buckets, period }) {
  const filled = buckets.filter(Boolean);
  if (!filled.length) return emptyState("Nothing to chart yet", "Each column will show the average reply, stage by stage.");
  const top = roundTop(Math.max(2, ...filled.flatMap((bucket) => [bucket.p95_ms, sumOf(bucket.mean_stages_ms)])));
  return columnChart({
    name: "Latency over time",
    period,
    buckets,
    top,
    label: duration,
    resting: "Each column is the average reply, stage by stage. The dash above it is the 95th percentile.",
    draw: ({ mean_stages_ms: stagesMs, p95_ms: p95Ms }) => [
      element("div.stack", { "--at": lengthOf(sumOf(stagesMs), top) }, segments(stagesMs)),
      element("div.mark", { "--at": lengthOf(p95Ms, top) }),
    ],
    describe: (bucket) => [
      `${counted(bucket.replies, "reply", "replies")}, median ${duration(bucket.p50_ms)}, 95% within ${duration(bucket.p95_ms)}`,
      legend(bucket.mean_stages_ms),
    ],
  });
}

function cache({ buckets, period, share }) {
  if (!share) {
    return emptyState("No cache hits yet", "Providers that cache reuse the start of a long chat's prompt, which saves time and tokens.");
  }
  return columnChart({
    name: "Prompt cache",
    period,
    buckets: buckets.map((bucket) => (bucket?.cached_share == null ? null : bucket)),
    top: 1,
    label: percent,
    resting: element("span", element("b", percent(share)), " of prompt tokens came from the provider's cache."),
    draw: (bucket) => element("div.stack", { "--at": lengthOf(bucket.cached_share, 1) }, element("span.cached", { "--size": 1 })),
    describe: (bucket) => [`${percent(bucket.cached_share)} of prompt tokens were cached`],
  });
}

function compressionHistory({ runs, failed, latest }) {
  if (!runs) return emptyState("No compressions in this period", "When a chat grows long, old turns are folded into a summary, behind the reply.");
  const row = (run) =>
    element(
      "li",
      run.outcome === "ok"
        ? element("span", element("b", `${count(run.tokens_before)} → ${count(run.tokens_after)}`), ` tokens in ${duration(1000 * run.duration_s)}`)
        : element("span.bad", element("b", outcomeName(run.outcome)), ` after ${duration(1000 * run.duration_s)}`),
      element("span.note", `${chatName(run.chat)} · ${moment(run.time)}`),
      run.outcome === "ok" && element("span.saving.wide", { "--at": lengthOf(run.tokens_after, run.tokens_before) }),
    );
  return [
    element("p.note", `${counted(runs, "run", "runs")}, ${failed ? count(failed) : "none"} failed. No reply waits for one.`),
    element("ol.rows", { "aria-label": "Latest compressions" }, latest.map(row)),
  ];
}

function health(conditions) {
  // Every stage has a speed condition, which is worth a row only while it is slow.
  const listed = conditions.filter(({ area, problem }) => problem || area !== "latency");
  if (!listed.length) return emptyState("No reports yet", "Each model and voice appears here once the running bot has used it.");
  const row = ({ area, subject, problem, changed_at: changedAt }) =>
    element(
      "li",
      element("span", element("b", AREAS[area]), " ", element("span.note", subject)),
      element(problem ? "b.bad" : "span.good", `${problem ? "✕" : "✓"} ${stateName(area, problem)}`),
      problem && element("p.wide", capitalised(problem), " ", element("time.note", `Since ${moment(changedAt)}`)),
    );
  const order = Object.keys(AREAS);
  listed.sort((a, b) => !a.problem - !b.problem || order.indexOf(a.area) - order.indexOf(b.area));
  return element("ul.rows", listed.map(row));
}

function showHealthPill(conditions) {
  const problems = conditions.filter(({ problem }) => problem).length;
  const pill = byId("health-pill");
  pill.hidden = !conditions.length;
  pill.classList.toggle("bad", problems > 0);
  pill.textContent = problems ? counted(problems, "problem", "problems") : "All working";
}
