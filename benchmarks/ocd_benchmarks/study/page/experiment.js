// What follows consent: calibration, instructions, practice and the trials.

import { Calibration, isWindowTooSmall, requireLargeWindow } from "./calibration.js";
import { Preloader } from "./preload.js";
import { choice, enterFullScreen, escaped, patiently, step } from "./screens.js";
import { Refusal, request } from "./session.js";
import { FORM_PX, ShowAndAsk, shownWidth } from "./trial.js";

/** After a longer wait, people have looked away, so the next picture needs a press of theirs. */
const LONGEST_UNANNOUNCED_WAIT_MS = 1500;

export class Experiment {
  /** The decoded picture of the trial that is due. */
  #image = null;
  /** When the participant last did something that makes them expect a picture. */
  #readyAt = 0;

  constructor(study, session) {
    this.study = study;
    this.session = session;
    this.calibration = new Calibration(session, study.viewing_distance_cm);
    this.preloader = new Preloader(session);
    this.root = document.getElementById("study");
    this.root.replaceChildren();
    this.jsPsych = initJsPsych({ display_element: this.root });
    // jsPsych hears keys only inside its element, and a button that vanishes when clicked takes the focus away.
    this.root.addEventListener("click", () => this.root.contains(document.activeElement) || this.root.focus());
  }

  run() {
    const { session } = this;
    const main = [
      step((display) => this.#welcome(display)),
      this.calibration.timeline(this.root),
      ...(session.recall("practised") ? [] : this.#training()),
      step((display) => this.preloader.load(display)),
      step((display) => this.#proceed(display, this.#readyText(), "Start")),
      this.#trials(),
    ];
    return this.jsPsych.run([
      step((display) => session.state || this.#consent(display)),
      { timeline: main, conditional_function: () => !session.state.completion_code },
    ]);
  }

  async #consent(display) {
    if (await choice(display, this.study.texts.consent, "I agree", "I do not agree")) {
      throw new Refusal("You chose not to take part, and nothing was stored.", { exit: "declined" });
    }
    await patiently(this.session.join());
  }

  async #welcome(display) {
    this.preloader.fetchAhead();
    const opening =
      this.session.state.answered || this.calibration.measured
        ? "<h1>Welcome back</h1><p>Your answers so far are saved. We will go on where you left off.</p>"
        : "<h1>Set up your screen</h1><p>The study fills the screen. First we measure how large that is.</p>";
    await choice(display, opening, "Continue");
    await enterFullScreen();
  }

  #training() {
    const { practice, texts } = this.study;
    const trials = practice.flatMap(({ word, box, question }, index) => {
      const caption = `Practice ${index + 1} of ${practice.length}`;
      const load = async () => createImageBitmap(await request(`practice/${index}.png`, { binary: true }));
      const feedback = (display) => {
        const given = `You ${question ? "answered" : "typed"} “${escaped(this.#lastResult().answer)}”.`;
        return this.#proceed(display, `<p>${given} The answer was <b>${escaped(word)}</b>.</p>`, "Continue");
      };
      return [
        step((display) => this.#prepare(display, question, load)),
        { ...this.#presentation(), box, question, caption, where: this.study.task === "out-of-place" ? "Where is it?" : null },
        step(feedback),
      ];
    });
    return [
      step((display) => this.#proceed(display, texts.instructions, practice.length ? "Try it" : "Continue")),
      ...trials,
      step(() => this.session.remember("practised", true)),
    ];
  }

  #readyText() {
    const { answered, boxes, questions } = this.session.state;
    const pace = questions ? "" : "Each follows as soon as you have answered the last. ";
    return `<h1>Ready?</h1><p>Pictures to go: ${boxes.length - answered}. They show everyday objects.</p>
      <p>${pace}You will not be told the right answers.</p>`;
  }

  #trials() {
    const { session, calibration } = this;
    const question = () => session.state.questions?.[session.state.answered] ?? null;
    const load = async () => {
      const image = await this.preloader.next();
      await session.announceShowing();
      return image;
    };
    let measured;
    const trial = {
      ...this.#presentation(),
      box: () => session.state.boxes[session.state.answered],
      question,
      where: () => session.state.where,
      caption: () => `${session.state.answered + 1} of ${session.state.boxes.length}`,
      on_start: () => {
        measured = {
          pixels_per_degree: calibration.pixelsPerDegree,
          viewing_distance_cm: calibration.measured.distanceCm,
          device_pixel_ratio: devicePixelRatio,
        };
      },
    };
    const send = () => {
      this.#readyAt = performance.now();
      return patiently(session.submit({ position: session.state.answered, ...this.#lastResult(), ...measured }));
    };
    return {
      timeline: [step((display) => this.#prepare(display, question(), load)), trial, step(send)],
      loop_function: () => !session.state.completion_code,
    };
  }

  /** Resolves when the picture is loaded, can be shown large enough, and is expected. */
  async #prepare(display, question, load) {
    if (question) await this.#proceed(display, `<p class="question">${escaped(question)}</p>`, "Show the picture");
    await this.#untilWatching(display);
    this.#image?.close();
    this.#image = await patiently(load());
    await this.#untilWatching(display);
  }

  async #untilWatching(display) {
    const isAway = () => document.hidden || performance.now() - this.#readyAt > LONGEST_UNANNOUNCED_WAIT_MS;
    while (isWindowTooSmall() || this.#isPictureTooSmall() || isAway()) {
      await requireLargeWindow(display);
      if (this.#isPictureTooSmall()) await this.#askForLargerPicture(display);
      else await this.#proceed(display, "<h1>Ready for the next picture?</h1>", "Go on");
    }
  }

  #isPictureTooSmall() {
    const { aspect, mode, narrowest_deg } = this.study;
    const width = shownWidth(aspect, Infinity, mode === "naming" ? FORM_PX : 0);
    return width < narrowest_deg * this.calibration.pixelsPerDegree;
  }

  async #askForLargerPicture(display) {
    const advice = "<p>Please fill the screen. If it is full, sit closer and measure again.</p>";
    if (await choice(display, `<h1>The pictures would be too small</h1>${advice}`, "Fill the screen", "Measure again")) {
      this.calibration.forget();
      location.reload();
      await new Promise(() => {});
    }
    await enterFullScreen();
  }

  async #proceed(display, html, label) {
    await choice(display, html, label);
    this.#readyAt = performance.now();
  }

  #presentation() {
    const { mode, marked, timing, nominal_width_deg, max_answer_characters } = this.study;
    return {
      type: ShowAndAsk,
      picture: () => this.#image,
      marked,
      timing: mode === "naming" ? null : timing,
      max_width_px: () => nominal_width_deg * this.calibration.pixelsPerDegree,
      max_characters: max_answer_characters,
    };
  }

  #lastResult() {
    return this.jsPsych.data.getLastTrialData().values()[0].result;
  }
}
