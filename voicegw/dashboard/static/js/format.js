// Names and numbers as the page words them.

export const STAGES = {
  queue: "Queue",
  download: "Download",
  stt: "Hearing",
  recall: "Recall",
  llm: "Model",
  route: "Routing",
  tts: "Voice",
  encode: "Encoding",
  send: "Sending",
};

const TRIAL_CHAT = "dashboard";
const CLOCK = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const DAY = { day: "numeric", month: "short" };
const dateOf = (seconds) => new Date(seconds * 1000);

export const count = (number) => Math.round(number).toLocaleString("en");
export const counted = (number, one, many) => `${count(number)} ${Math.round(number) === 1 ? one : many}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const chatName = (chat) => (chat === TRIAL_CHAT ? "Try it" : `Chat ${chat}`);
export const outcomeName = (outcome) => capitalised(outcome.replace(/_error$/, " error").replaceAll("_", " "));

export function duration(ms) {
  if (ms < 999.5) return ms < 1 ? "<1 ms" : `${Math.round(ms)} ms`;
  return `${Number((ms / 1000).toPrecision(3))} s`;
}

export const clock = (seconds) => dateOf(seconds).toLocaleString(undefined, CLOCK);
export const day = (seconds) => dateOf(seconds).toLocaleString(undefined, DAY);
export const dayAndClock = (seconds) => `${day(seconds)}, ${clock(seconds)}`;

export function moment(seconds) {
  const isToday = dateOf(seconds).toDateString() === new Date().toDateString();
  return isToday ? dateOf(seconds).toLocaleString(undefined, { ...CLOCK, second: "2-digit" }) : dayAndClock(seconds);
}
