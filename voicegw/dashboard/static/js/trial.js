// The "Try it" conversation: typing, recording and sending.

import { answerBubble, languageName } from "./answer.js";
import { call } from "./api.js";
import { byId, element } from "./dom.js";
import { capitalised } from "./format.js";
import { startRecording } from "./recorder.js";

const conversation = byId("conversation");
const message = byId("message");
const recordButton = byId("record");
let recording = null;
let isBusy = false;
let afterTurn;

export function setUpTrial(onTurn) {
  afterTurn = onTurn;
  byId("composer").addEventListener("submit", (event) => {
    event.preventDefault();
    if (recording) recording.stop();
    else sendTyped();
  });
  message.addEventListener("keydown", (event) => {
    // While composing, Enter belongs to the input method, as with a Malayalam phonetic keyboard.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    sendTyped();
  });
  recordButton.addEventListener("click", () => (recording ? recording.stop() : record()));
  byId("discard").addEventListener("click", () => recording.discard());
  document.addEventListener("keydown", (event) => event.key === "Escape" && recording?.discard());
  byId("start-over").addEventListener("click", startOver);
  for (const example of document.querySelectorAll(".example")) {
    example.addEventListener("click", () => {
      message.value = example.textContent;
      message.focus();
      sendTyped();
    });
  }
}

async function sendTyped() {
  const text = message.value.trim();
  if (!text || isBusy) return;
  message.value = "";
  const isAnswered = await send(text, text);
  if (!isAnswered) message.value ||= text;
}

async function record() {
  if (isBusy) return;
  pauseVoices();
  setBusy(true);
  try {
    recording = await startRecording(showLevel);
  } catch {
    add(problem("The microphone is not available. Allow it for this page, or type instead."));
    return;
  } finally {
    setBusy(false);
  }
  showRecording(true);
  const audio = await recording.audio;
  recording = null;
  showRecording(false);
  if (audio) await send(audio, "Voice note");
}

async function send(body, shownAs) {
  const asked = element("p.asked", { dir: "auto" }, shownAs);
  const isFirst = !conversation.querySelector("div.answer");
  const waiting = element("p.answer.waiting", isFirst ? "Working on it. The first try also loads the models…" : "Working on it…");
  add(asked, waiting);
  setBusy(true);
  try {
    const answer = await call("try", { method: "POST", body });
    if (answer.transcript) asked.replaceChildren(heardAs(answer.transcript), answer.transcript.text);
    pauseVoices();
    waiting.replaceWith(answerBubble(answer));
    return true;
  } catch (error) {
    waiting.replaceWith(problem(error.message));
    return false;
  } finally {
    conversation.scrollTop = asked.offsetTop - conversation.offsetTop;
    setBusy(false);
    afterTurn();
  }
}

async function startOver() {
  if (isBusy) return;
  try {
    await call("try", { method: "DELETE" });
  } catch (error) {
    add(problem(error.message));
    return;
  }
  conversation.querySelectorAll("audio").forEach((audio) => URL.revokeObjectURL(audio.src));
  conversation.replaceChildren();
  showInvitation(true);
  message.focus();
}

const problem = (text) => element("p.answer.bad", capitalised(text));
const pauseVoices = () => conversation.querySelectorAll("audio").forEach((audio) => audio.pause());

const heardAs = ({ language, doubtful }) =>
  element("small", `Heard in ${languageName(language)}${doubtful ? ", perhaps wrongly" : ""}`);

function add(...bubbles) {
  showInvitation(false);
  conversation.append(...bubbles);
  conversation.scrollTop = conversation.scrollHeight;
}

function showInvitation(isShown) {
  byId("invitation").hidden = !isShown;
  byId("start-over").hidden = isShown;
}

function setBusy(busy) {
  isBusy = busy;
  for (const id of ["record", "send", "start-over"]) byId(id).ariaDisabled = busy;
}

function showRecording(isRecording) {
  showLevel(0, 0);
  message.hidden = isRecording;
  byId("recording").hidden = !isRecording;
  recordButton.classList.toggle("is-recording", isRecording);
  recordButton.ariaLabel = isRecording ? "Stop and send" : "Record a voice note";
  recordButton.querySelector("use").setAttribute("href", isRecording ? "#stop" : "#microphone");
  recordButton.focus();
}

function showLevel(seconds, level) {
  const padded = String(Math.floor(seconds % 60)).padStart(2, "0");
  byId("recorded-time").textContent = `Recording ${Math.floor(seconds / 60)}:${padded}`;
  recordButton.style.setProperty("--level", level);
}
