// Pixels per degree, from a bank card held to the screen and the distance of the blind spot (Li et al. 2020).

import { choice, enterFullScreen, step, submitted } from "./screens.js";

export const SMALLEST_WINDOW_PX = [800, 500];
const CARD_MM = 85.6;
const CM_PER_INCH = 2.54;
const BLIND_SPOT_REPEATS = 3;
const BLIND_SPOT_SPREAD = 1.25; // The farthest place at which the ball vanished, over the nearest.
const MEASURED_CM = [35, 120]; // Stopping the ball early always gives a short distance, so those are asked for.
const TYPED_CM = [25, 120];
const PX_PER_MM = [1.5, 9];
const SCREEN_WIDTH_CM = [20, 160];

const within = (value, [least, most]) => value >= least && value <= most;
const length = (cm) => `<b>${Math.round(cm)} cm</b> (${Math.round(cm / CM_PER_INCH)} inches)`;
const screenWidthCm = (pxPerMm) => Math.max(screen.width, innerWidth) / pxPerMm / 10;

const CARD_PROMPT = `<div class="text"><p>Hold a bank card, or any card of that size, against the screen.
  Drag the red corner until the blue shape is <strong>as wide as the card</strong>.</p>
  <p>If you have no card, make it 8.6 cm (3⅜ inches) wide with a ruler.</p></div>`;

const BLIND_SPOT_PROMPT = `<div class="text"><h1>How far away are you?</h1><ol>
  <li>Sit as you will during the study, and cover your <strong>right</strong> eye.</li>
  <li>Keep your left eye on the <strong>black square</strong>.</li>
  <li>Press <kbd>space</kbd>. The red ball starts to move.</li>
  <li>Press <kbd>space</kbd> again as soon as the ball seems to vanish.</li></ol></div>
  <button id="give-up" class="jspsych-btn">This does not work for me</button>`;

export const isWindowTooSmall = () => innerWidth < SMALLEST_WINDOW_PX[0] || innerHeight < SMALLEST_WINDOW_PX[1];

export async function requireLargeWindow(display) {
  while (isWindowTooSmall()) {
    const request = "<p>Please make it larger, or set your browser's zoom to 100%.</p>";
    await choice(display, `<h1>This window is too small</h1>${request}`, "Fill the screen");
    await enterFullScreen();
  }
}

/** The screen as last measured in this browser. Zooming afterwards is allowed for. */
export class Calibration {
  constructor(session, fixedDistanceCm) {
    this.session = session;
    this.fixedDistanceCm = fixedDistanceCm;
    this.measured = session.recall("calibration");
  }

  get pxPerMm() {
    return this.measured.devicePxPerMm / devicePixelRatio;
  }

  get pixelsPerDegree() {
    return this.pxPerMm * 10 * this.measured.distanceCm * 2 * Math.tan(Math.PI / 360);
  }

  forget() {
    this.measured = null;
    this.session.remember("calibration", null);
  }

  /** A jsPsych timeline that measures until the participant confirms the result. One who returns only confirms. */
  timeline(root) {
    let watch, data;
    const measure = {
      type: jsPsychVirtualChinrest,
      item_init_size: 320,
      adjustment_prompt: CARD_PROMPT,
      adjustment_button_prompt: "It is as wide as the card",
      blindspot_reps: this.fixedDistanceCm ? 0 : BLIND_SPOT_REPEATS,
      blindspot_prompt: BLIND_SPOT_PROMPT,
      blindspot_measurements_prompt: "Measurements left:",
      viewing_distance_report: "none",
      on_start: () => (watch = new BlindSpotWatch(root)),
      on_finish: (result) => (data = result),
    };
    const missing = () => !this.measured;
    const measuring = [measure, step((display) => this.#take(display, data, watch.finish()))];
    return {
      timeline: [
        step(requireLargeWindow),
        { timeline: measuring, conditional_function: missing },
        step((display) => this.measured && this.#confirm(display)),
      ],
      loop_function: missing,
    };
  }

  async #take(display, { px2mm, view_dist_mm }, isSteady) {
    if (!within(px2mm, PX_PER_MM) || !within(screenWidthCm(px2mm), SCREEN_WIDTH_CM)) {
      const reason = `<p>It would make your screen ${length(screenWidthCm(px2mm))} wide. The blue shape must be
        exactly as wide as a real card that touches the screen. If it was, set your browser's zoom to 100%.</p>`;
      return choice(display, `<h1>That cannot be the card's size</h1>${reason}`, "Measure again");
    }
    const measuredCm = isSteady && within(view_dist_mm / 10, MEASURED_CM) ? view_dist_mm / 10 : null;
    const distanceCm = this.fixedDistanceCm ?? measuredCm ?? (await typedDistance(display));
    this.measured = { devicePxPerMm: px2mm * devicePixelRatio, distanceCm };
  }

  async #confirm(display) {
    const summary = `<h1>Is this right?</h1>
      <p>This bar is as wide as a bank card.</p><div class="card" style="width: ${CARD_MM * this.pxPerMm}px"></div>
      <p>Your eyes are about ${length(this.measured.distanceCm)} from the screen.
      An arm's length is about 60 cm.</p>`;
    if (await choice(display, summary, "Yes, that is right", "Measure again")) this.forget();
    else this.session.remember("calibration", this.measured);
  }
}

/** Adds two things to the plugin's blind-spot task: a way out, and a check that its measurements agree. */
class BlindSpotWatch {
  #offsets = [];
  #presses = 0;
  #gaveUp = false;
  #listening = new AbortController();

  constructor(root) {
    const options = { capture: true, signal: this.#listening.signal };
    root.addEventListener("keydown", (event) => event.key === " " && !event.repeat && this.#notePress(), options);
    root.addEventListener("click", (event) => event.target.id === "give-up" && this.#giveUp(root), options);
  }

  /** Stop watching, and tell whether the distance can be trusted. */
  finish() {
    this.#listening.abort();
    return !this.#gaveUp && Math.max(...this.#offsets) <= BLIND_SPOT_SPREAD * Math.min(...this.#offsets);
  }

  #notePress() {
    const [ball, square] = ["circle", "square"].map((part) => document.getElementById(`virtual-chinrest-${part}`));
    if (ball && ++this.#presses % 2 === 0) this.#offsets.push(square.offsetLeft - ball.offsetLeft);
  }

  /** The plugin ends only by its own key presses. */
  #giveUp(root) {
    this.#gaveUp = true;
    for (let press = 0; press < 2 * BLIND_SPOT_REPEATS; press++) {
      for (const type of ["keydown", "keyup"]) root.dispatchEvent(new KeyboardEvent(type, { key: " " }));
    }
  }
}

async function typedDistance(display) {
  const form = await submitted(
    display,
    `<div class="text"><h1>How far away are you?</h1>
      <p>We could not measure it. An arm's length is about 60 cm (24 inches).</p></div>
    <label>From your eyes to the screen, in cm:
      <input name="distance" type="number" step="any" min="${TYPED_CM[0]}" max="${TYPED_CM[1]}" required></label>
    <div><button class="jspsych-btn">Continue</button></div>`,
  );
  return form.elements.distance.valueAsNumber;
}
