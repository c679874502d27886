// Records one voice note from the microphone.

const LONGEST_S = 300;
const TICK_MS = 80;

/**
 * Calls `onTick(seconds, level)` while it records. `stop()` ends it, as does the time limit;
 * `audio` then resolves to the recording, or to null after `discard()`.
 */
export async function startRecording(onTick) {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  const recorder = new MediaRecorder(stream);
  const context = new AudioContext();
  const analyser = context.createAnalyser();
  context.createMediaStreamSource(stream).connect(analyser);
  const samples = new Float32Array(analyser.fftSize);
  const startedMs = performance.now();
  let isDiscarded = false;

  const ticker = setInterval(() => {
    const seconds = (performance.now() - startedMs) / 1000;
    analyser.getFloatTimeDomainData(samples);
    onTick(seconds, Math.min(1, Math.max(...samples)));
    if (seconds >= LONGEST_S) recorder.stop();
  }, TICK_MS);

  const audio = new Promise((resolve) => {
    recorder.addEventListener("dataavailable", ({ data }) => {
      clearInterval(ticker);
      stream.getTracks().forEach((track) => track.stop());
      context.close();
      resolve(isDiscarded ? null : data);
    });
  });
  recorder.start();

  function discard() {
    isDiscarded = true;
    recorder.stop();
  }
  return { audio, stop: () => recorder.stop(), discard };
}
