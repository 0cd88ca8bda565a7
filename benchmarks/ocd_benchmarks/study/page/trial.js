// The jsPsych plugin for one trial. Phases change on display frames, and their real lengths are reported.

import { clickedPoint, nameFields, typedAnswer, yesNoFields, yesOrNo } from "./answers.js";

const { ParameterType } = jsPsychModule;
export const FORM_PX = 72;
const SETTLING_FRAMES = 6;
const LOW_TARGET = 0.55; // Of the picture's height. Beyond it, the question stands above the target and not below.

const nextFrame = () => new Promise((resolve) => requestAnimationFrame(resolve));
const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];
const rounded = (value) => Math.round(value * 100) / 100;

export class ShowAndAsk {
  static info = {
    name: "show-and-ask",
    version: "1.0.0",
    parameters: {
      /** Returns the decoded picture, an ImageBitmap. */
      picture: { type: ParameterType.FUNCTION, default: undefined },
      /** Left, top, width and height of the target, as shares of the picture; null if nothing may point at it. */
      box: { type: ParameterType.OBJECT, default: null },
      /** Whether the box stays while the picture shows. */
      marked: { type: ParameterType.BOOL, default: true },
      /** A yes-or-no question; null cues the box and asks for the object's name. */
      question: { type: ParameterType.STRING, default: null },
      /** What a yes is asked next, and answers with a click. */
      where: { type: ParameterType.STRING, default: null },
      /** `fixation_ms`, `box_ms` and `exposure_ms`; null leaves the picture up until the answer. */
      timing: { type: ParameterType.OBJECT, default: null },
      max_width_px: { type: ParameterType.FLOAT, default: undefined },
      max_characters: { type: ParameterType.INT, default: undefined },
      caption: { type: ParameterType.STRING, default: "" },
    },
    data: { result: { type: ParameterType.OBJECT } },
  };

  async trial(display, trial) {
    display.innerHTML = `
      <div class="stage${trial.marked ? " marked" : ""}" data-phase="blank" style="--form-height: ${FORM_PX}px">
        <div class="frame"><canvas></canvas><div class="box"></div><div class="cross"></div></div>
        <form autocomplete="off">${trial.question ? yesNoFields(trial) : nameFields(trial)}</form>
      </div>`;
    const [stage, form] = [".stage", "form"].map((part) => display.querySelector(part));
    stage.classList.toggle("low-target", Boolean(trial.box) && trial.box[1] + trial.box[3] / 2 > LOW_TARGET);
    const image_width_px = draw(stage, trial, trial.timing ? 0 : FORM_PX);
    if (!trial.timing) stage.dataset.phase = "naming";
    const measured = trial.timing ? await flash(stage, trial) : {};
    const asked = performance.now();
    const answer = await (trial.question ? yesOrNo(form) : typedAnswer(form));
    const result = { answer, response_ms: rounded(performance.now() - asked), image_width_px, ...measured };
    if (trial.where && answer === "yes") {
      draw(stage, trial, FORM_PX);
      stage.dataset.phase = "pointing";
      result.point = await clickedPoint(form, stage.querySelector("canvas"), trial.where);
    }
    return { result };
  }
}

/** The width at which a picture is shown: as large as fits, up to its nominal size. */
export function shownWidth(aspect, maxWidthPx, reservedPx = 0) {
  return Math.max(1, Math.floor(Math.min(maxWidthPx, innerWidth, (innerHeight - reservedPx) * aspect)));
}

/** Lay out the picture above `reservedPx` for a form, and return its width. */
function draw(stage, { picture, box, max_width_px }, reservedPx) {
  const image = picture();
  const aspect = image.width / image.height;
  const width = shownWidth(aspect, max_width_px, reservedPx);
  Object.assign(stage.querySelector(".frame").style, { width: `${width}px`, height: `${width / aspect}px` });

  const canvas = stage.querySelector("canvas");
  canvas.width = Math.ceil(width * devicePixelRatio);
  canvas.height = Math.ceil(canvas.width / aspect);
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(image, 0, 0, canvas.width, canvas.height);

  const [left, top, boxWidth, height] = (box ?? []).map((share) => `${100 * share}%`);
  Object.assign(stage.querySelector(".box").style, box ? { left, top, width: boxWidth, height } : { display: "none" });
  return width;
}

/** Cross, box, picture. Each phase ends on the frame nearest to its deadline, at any refresh rate. */
async function flash(stage, { timing, question }) {
  const intervals = [];
  let now = await nextFrame();
  let interrupted = false;
  const noteHidden = () => (interrupted ||= document.hidden);

  async function tick() {
    const before = now;
    now = await nextFrame();
    intervals.push(now - before);
  }

  async function hold(phase, duration) {
    const start = now;
    stage.dataset.phase = phase;
    do await tick();
    while (now - start < duration - median(intervals) / 2);
    return rounded(now - start);
  }

  document.addEventListener("visibilitychange", noteHidden);
  while (intervals.length < SETTLING_FRAMES) await tick();
  const fixation_ms = await hold("fixation", timing.fixation_ms);
  const box_ms = question ? null : await hold("box", timing.box_ms);
  const exposure_ms = await hold("image", timing.exposure_ms);
  stage.dataset.phase = "response";
  document.removeEventListener("visibilitychange", noteHidden);
  return { fixation_ms, box_ms, exposure_ms, frame_ms: rounded(median(intervals)), interrupted };
}
